"""What several figures draw: a response's tokens, a decision's bars, and rates with intervals."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from floatlab.apps.kit.links import fragment_of
from floatlab.apps.kit.markup import badge, join, minus, note, table, tag
from floatlab.errors import quoted
from floatlab.experiments.scoring.judging import Tally
from floatlab.experiments.scoring.label_tokens import plain
from floatlab.experiments.scoring.reader import Decision
from floatlab.experiments.scoring.recordings import Reply, recording
from floatlab.i18n import _, for_later, listing
from floatlab.readers.responses import Candidate, read_response
from floatlab.translated import Messages

TOPIC_NAMES = Messages(
    {
        "classifying": for_later("Classifying"),
        "words": for_later("Words"),
        "facts": for_later("Facts"),
        "arithmetic": for_later("Arithmetic"),
        "ratings": for_later("Ratings from 1 to 10"),
        "forgotten": for_later("Options forgotten"),
    }
)
FIRST_TOKENS, MOST_TOKENS, MOST_LABELS, LONGEST_TOKEN = 5, 8, 6, 16


def percent(share: float, decimals: int = 0) -> str:
    """Only what is exactly nothing or everything is called 0% or 100%."""
    step = 10.0**-decimals
    if 0 < 100 * share < step / 2:
        return f"<{step:.{decimals}f}%"
    if 100 - step / 2 <= 100 * share < 100:
        return f">{100 - step:.{decimals}f}%"
    return f"{share:.{decimals}%}"


def out_of(tally: Tally) -> str:
    return _("{hits:,} of {total:,}").format(hits=tally.hits, total=tally.total)


def between(tally: Tally, decimals: int = 0) -> str:
    low, high = (percent(end, decimals) for end in tally.interval)
    return _("{low} to {high}").format(low=low, high=high)


def token(text: str) -> Markup:
    """With its spaces, line breaks and broken characters made visible."""
    shown = repr(text[:LONGEST_TOKEN])[1:-1].replace(" ", "␣")
    return tag("code", shown or '""', "…" * (len(text) > LONGEST_TOKEN), class_="token")


def bar(share: float, colour: str) -> Markup:
    return tag("span", class_=f"share {colour}", style=f"--share:{share:.3f}")


def link_to(reply: Reply, *label: object, **attributes: object) -> Markup:
    """Opens the reply in the first figure, and leaves the other figures as they are."""
    order = "reversed" if reply.reverse else "written"
    address = "#" + fragment_of(question=reply.number, order=order)
    return tag("a", label, href=address, data_adds=True, data_shows="settings", **attributes)


def stage(title: str, *content: object) -> Markup:
    return tag("div", tag("span", title, class_="label"), content, class_="stage")


def stages(*each: object) -> Markup:
    return tag("div", each, class_="stages")


def prompt(reply: Reply) -> Markup:
    title = _("Asked of {model}").format(model=recording().model)
    return stage(title, tag("div", reply.prompt, class_="prompt"))


def reply_stages(reply: Reply, decision: Decision | None, title: str, colour: str = "a") -> Markup:
    """From a recorded reply's prompt, through its tokens, to a decision with that title."""
    tokens = token_table(read_response(reply.top).candidates(0), reply.labels, decision)
    return stages(
        prompt(reply),
        stage(_("Its top_logprobs"), tokens),
        stage(title, decision_bars(decision, reply.choices, colour)),
    )


def marked(reply: Reply, decision: Decision) -> Markup | None:
    answer = reply.question.answer
    if answer is None:
        return None
    if reply.choices[decision.label] == answer:
        return badge(True, _("That is right."))
    return badge(False, _("The right answer is “{answer}”.").format(answer=answer))


def token_table(
    candidates: Sequence[Candidate], labels: Sequence[str], decision: Decision | None
) -> Markup:
    """The likeliest tokens, and any further down that spell a label."""
    by_spelling = {plain(label): label for label in labels}
    counted = decision.logprobs if decision else {}
    spelled = [by_spelling.get(plain(candidate.token)) for candidate in candidates]
    own = {(label, each.logprob) for label, each in zip(spelled, candidates, strict=True)}
    borrowers = {label for label, _logprob in counted.items() - own}  # only under a bug
    rows: list[Sequence[object]] = []
    for rank, (label, candidate) in enumerate(zip(spelled, candidates, strict=True)):
        if len(rows) < MOST_TOKENS and (label or rank < FIRST_TOKENS):
            names = [
                name
                for name, logprob in counted.items()
                if logprob == candidate.logprob and (name == label or name in borrowers)
            ]
            role = tag("b", "→ ", listing(names), class_="tint a") if names else None
            passed_over = tag("small", _("passed over") if label else _("no label"), class_="note")
            logprob = minus(f"{candidate.logprob:.2f}")
            rows.append((token(candidate.token), logprob, role or passed_over))
    return join(
        table([_("token"), _("logprob"), _("read as")], rows, "tokens"),
        and_more(len(candidates) - len(rows)),
    )


def decision_bars(
    decision: Decision | None, options: Mapping[str, str], colour: str = "a"
) -> Markup:
    if decision is None:
        return note(_("None. The labels are {labels}.").format(labels=quoted(", ".join(options))))
    shares = decision.probabilities
    shown = sorted(shares, key=lambda label: (label != decision.label, -shares[label]))[
        :MOST_LABELS
    ]
    rows = (
        tag(
            "div",
            tag("span", tag("b", label), " ", options.get(label) != label and options.get(label)),
            tag("span", percent(share, 1) if label in decision.logprobs else _("not listed")),
            bar(share, colour if label == decision.label else "faint"),
            class_=f"option chosen {colour}" if label == decision.label else "option",
        )
        for label, share in shares.items()
        if label in shown
    )
    return join(rows, and_more(len(shares) - len(shown)))


def and_more(count: int) -> Markup | None:
    return note(_("and {n:,} more").format(n=count)) if count else None
