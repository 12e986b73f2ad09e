"""The opening experiment: one response, recorded or pasted, and the decision read from it."""

import json
from collections.abc import Sequence

from markupsafe import Markup

from floatlab.apps.kit import controls as ui
from floatlab.apps.kit.links import fits_link
from floatlab.apps.kit.markup import badge, copyable, fold, join, note, say, sentence, snippet, tag
from floatlab.apps.kit.section import Section, figure
from floatlab.apps.kit.uploads import file_input, take
from floatlab.apps.scoring import drawing as draw
from floatlab.apps.scoring.state import EXAMPLE, OWN, ScoringState
from floatlab.errors import InputError
from floatlab.experiments.scoring.label_tokens import plain
from floatlab.experiments.scoring.reader import Decision, choose
from floatlab.experiments.scoring.recordings import RESPONSE_SHAPES, Reply, recording
from floatlab.i18n import _, pgettext
from floatlab.readers.encoding import decode_text
from floatlab.readers.responses import Candidate, read_response


class Lab(Section):
    state: ScoringState

    def do_open(self, event: str) -> None:
        ((_name, data),) = take(event)
        self.state.enter("response", decode_text(data))

    @figure("entries")
    def settings(self) -> Markup:
        sources = {"recorded": _("Recorded"), "own": _("Your own")}
        source = ui.choice(self.state, "source", _("Response"), sources)
        if self.state.source == "own":
            return self.own_settings(source)
        orders = {"written": _("As written"), "reversed": _("Reversed")}
        return ui.row(
            source,
            self.question_menu(),
            bool(self.state.reply.question.orders[1:])
            and ui.choice(self.state, "order", _("Options"), orders),
        )

    def question_menu(self) -> Markup:
        def item(reply: Reply) -> Markup:
            chosen = reply.number == self.state.question
            return tag("option", reply.question.text, value=reply.number, selected=chosen)

        groups = (
            tag(
                "optgroup", (item(r) for r in recording().about(topic) if not r.reverse), label=name
            )
            for topic, name in draw.TOPIC_NAMES.items()
        )
        return ui.labelled(_("Question"), tag("select", groups, name="question"), kind="wide")

    def own_settings(self, source: Markup) -> Markup:
        box = ui.text_area(self.state, "response", self.state.texts["response"])
        hint = _("Paste a response or a stream, from an OpenAI-style server or Ollama")
        return join(
            ui.row(
                source,
                ui.entry(self.state, "labels", _("Labels"), kind="wide"),
                ui.entry(self.state, "position", _("Token, from 0")),
                tag(
                    "div",
                    tag("label", file_input("open"), _("Open a file"), class_="as-button"),
                    class_="control unlabelled",
                ),
            ),
            ui.row(ui.labelled(hint, box, ui.problem(self.state, "response"), kind="wide")),
            "response" in self.state.unlinked
            and note(_("This response is too long for a link, so it stays on this page.")),
        )

    @figure("source", "question", "order", "shape", *OWN)
    def reading(self) -> Markup:
        if self.state.source == "own":
            return self.own_reading()
        reply = self.state.reply
        candidates = read_response(reply.top).candidates(0)
        decision, said = read(candidates, reply.labels)
        wrote = say(
            _("Greedy decoding wrote {text}."),
            text=tag("b", reply.text),
        )
        return join(
            stages(candidates, reply.choices, decision, draw.prompt(reply)),
            sentence(said, decision and draw.marked(reply, decision), wrote),
            fold(
                _("The response"),
                ui.row(
                    ui.choice(
                        self.state,
                        "shape",
                        pgettext("of a response", "Shape"),
                        {shape: shape for shape in RESPONSE_SHAPES},
                    )
                ),
                copyable(json.dumps(reply.response(self.state.shape), ensure_ascii=False)),
                note(
                    _("Measured with {model}, and put in the shape that a server sends.").format(
                        model=recording().model
                    )
                ),
            ),
            code(repr(reply.top), reply.labels, 0, decision),
        )

    def own_reading(self) -> Markup:
        if self.state.response is None:
            return sentence(_("Paste a response above, or open a file. It stays on this page."))
        try:
            candidates = self.state.response.candidates(self.state.position)
        except InputError as error:
            return sentence(raised(error))
        decision, said = read(
            candidates, self.state.labels, self.state.response.written(self.state.position)
        )
        text, count = self.state.texts["response"], len(self.state.response.steps)
        which = _("The response has {n:,} tokens. This is token {at:,}, counted from 0.")
        return join(
            stages(candidates, {label: label for label in self.state.labels}, decision),
            sentence(said, decision and against_greedy(candidates[0], decision)),
            text == EXAMPLE
            and note(tag("b", _("This is an example.")), _("Paste your own response over it.")),
            count > 1 and note(which.format(n=count, at=self.state.position)),
            fits_link(text) and code(repr(text), self.state.labels, self.state.position, decision),
        )


def read(
    candidates: list[Candidate], labels: list[str], written: Sequence[str] = ()
) -> tuple[Decision | None, Markup]:
    try:
        decision = choose(candidates, labels, written)
    except InputError as error:
        return None, raised(error)
    return decision, say(
        _("The reader picks {label}, with {confidence} of the labels' probability."),
        label=tag("b", decision.label, class_="tint a"),
        confidence=draw.percent(decision.confidence, 1),
    )


def raised(error: InputError) -> Markup:
    message = _("{outcome} The reader raises an error: {reason}.")
    return say(message, outcome=badge(False, _("No decision.")), reason=str(error))


def stages(
    candidates: list[Candidate], options: dict[str, str], decision: Decision | None, *first: Markup
) -> Markup:
    return draw.stages(
        first,
        draw.stage(_("Its top_logprobs"), draw.token_table(candidates, list(options), decision)),
        draw.stage(_("The decision"), draw.decision_bars(decision, options)),
    )


def against_greedy(likeliest: Candidate, decision: Decision) -> Markup:
    if plain(likeliest.token) == plain(decision.label):
        return say(_("That is the likeliest token, so greedy decoding would write it too."))
    message = _(
        "{warning} Its likeliest token is {token}, and the tokens read as labels hold only {mass} "
        "of its probability."
    )
    return say(
        message,
        warning=badge(False, _("The model wanted to say something else.")),
        token=draw.token(likeliest.token),
        mass=draw.percent(decision.mass, 1),
    )


def code(response: str, labels: list[str], position: int, decision: Decision | None) -> Markup:
    call = f"decide(response, {labels!r}{f', position={position}' if position else ''})"
    if decision:
        names, lines = (
            "decide",
            [f"decision = {call}", "print(decision.label, decision.confidence)"],
        )
    else:
        names = "NoLabelError, decide"
        lines = ["try:", f"    {call}", "except NoLabelError as error:", "    print(error)"]
    return snippet(
        f"from floatlab.experiments.scoring.reader import {names}",
        "",
        f"response = {response}",
        *lines,
    )
