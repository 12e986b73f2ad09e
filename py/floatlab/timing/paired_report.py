"""A paired run as sentences and tables, for the terminal and the page."""

from collections.abc import Iterator

from floatlab.floats.text import brief
from floatlab.i18n import _, clauses, for_later
from floatlab.readers.timings.series import printable
from floatlab.timing.conclusion import LOGIT_TOLERANCE, SIDES, Conclusion
from floatlab.timing.record import TimingRecord
from floatlab.timing.report import SPEEDUP_LABELS, level_text, ratio_text, span_text
from floatlab.timing.sins import SINS, in_order
from floatlab.translated import Messages

SIDE_NAMES = Messages({"uncached": for_later("no cache"), "cached": for_later("KV cache")})


def ms(seconds: float) -> str:
    return f"{1000 * seconds:.2f}" if seconds >= 0.001 else f"{1000 * seconds:.3f}"


def sin_list(sins: frozenset[str]) -> str:
    return clauses(SINS[sin] for sin in in_order(sins)) or _("By the protocol")


def claim_label(claim: Conclusion) -> str:
    """The claim's verdict, in a word or two."""
    if claim.void:
        return _("Void.")
    if "minimum" in claim.sins:
        return _("Unchecked.")
    return SPEEDUP_LABELS[claim.speedup.verdict]


def claim_headline(claim: Conclusion) -> str:
    """The claim, in one or two sentences."""
    ratio, result = ratio_text(claim.ratio), claim.speedup
    if claim.void:
        message = _(
            "The clock says {ratio}×, but the logits differ by up to {gap} in {wrong} of {all} "
            "pairs, where {tolerance} is allowed. The time of a wrong answer proves nothing."
        )
        return message.format(
            ratio=ratio,
            gap=brief(max(pair.logit_gap for pair in claim.pairs), 2),
            wrong=sum(not pair.agrees for pair in claim.pairs),
            all=len(claim.pairs),
            tolerance=brief(LOGIT_TOLERANCE),
        )
    if "minimum" in claim.sins:
        message = _("At best {before} ms without the cache and {after} ms with it: {ratio}×.")
        return message.format(
            before=ms(result.before.min()), after=ms(result.after.min()), ratio=ratio
        )
    message = _(
        "The medians are {before} ms without the cache and {after} ms with it: {ratio}×. "
        "The pairs range from {span}."
    )
    before, after = (ms(claim.median(side)) for side in SIDES)
    span = span_text(*claim.ratio_range)
    return message.format(before=before, after=after, ratio=ratio, span=span)


def claim_rows(claims: list[Conclusion]) -> list[list[str]]:
    """A heading row, then one for each claim."""
    interval = _("{level} interval").format(level=level_text(claims[0].speedup.level))
    rows = [["", _("Claim"), interval, _("Range of pairs"), _("Ratio of means"), _("Verdict")]]
    for claim in claims:
        figures = [
            ratio_text(claim.ratio) + "×",
            _("none") if "minimum" in claim.sins else span_text(*claim.speedup.interval),
            span_text(*claim.ratio_range),
            ratio_text(claim.speedup.mean_ratio),
        ]
        rows.append(
            [sin_list(claim.sins), *(["–"] * 4 if claim.void else figures), claim_label(claim)]
        )
    return rows


def pair_rows(claim: Conclusion) -> list[list[str]]:
    times = (_("{side}, ms").format(side=SIDE_NAMES[side]) for side in SIDES)
    rows = [[_("Pair"), _("First"), *times, _("Ratio"), _("Logit gap"), _("Counts")]]
    for place, pair in enumerate(claim.pairs):
        left_out = _("warm-up") if pair.warm_up and "no-warm-up" not in claim.sins else _("no")
        rows.append(
            [
                str(place + 1),
                SIDE_NAMES[pair.first],
                *(ms(pair.total(side)) for side in SIDES),
                ratio_text(pair.ratio),
                brief(pair.logit_gap, 2),
                _("yes") if place in claim.places else left_out,
            ]
        )
    return rows


def sin_sentences(claim: Conclusion) -> Iterator[str]:
    """The effect of each sin on this run. That of a wrong cache is in the headline instead."""
    messages = {
        "no-warm-up": _("The very first call now counts: it took {cold} times its side's median."),
        "fixed-order": _("The cache always ran second, so any gain from that is in its ratio."),
        "minimum": _("The claim rests on the two luckiest runs, and favours the noisier side."),
        "loading": _("One side loads its weights on the clock, and the other gets them free."),
        "drop-slow": _("The cache's slowest run is gone, though a user would have waited for it."),
    }
    first = claim.pairs[0]
    cold = ratio_text(first.total(first.first) / claim.median(first.first))
    return (messages[sin].format(cold=cold) for sin in in_order(claim.sins) if sin in messages)


def step_sentence(claim: Conclusion) -> str:
    message = _(
        "The prefill takes {a} ms without the cache and {b} ms with it. From the first step to "
        "the last, the time goes from {c} to {d} ms without, and from {e} to {f} ms with."
    )
    (a, c, d), (b, e, f) = (map(ms, claim.by_step(side)[1, [0, 1, -1]]) for side in SIDES)
    return message.format(a=a, b=b, c=c, d=d, e=e, f=f)


def order_sentences(claim: Conclusion) -> Iterator[str]:
    effects = {side: effect for side in SIDES if (effect := claim.order_effect(side))}
    if not effects:
        yield _("The order never changed, so its effect was not measured.")
    findings = {
        "too-few": _("too few runs to judge"),
        "within-noise": _("within noise"),
        "faster": _("beyond noise"),
        "slower": _("beyond noise"),
    }
    messages = {
        "uncached": _("Without the cache, going first takes {ratio} times as long ({finding})."),
        "cached": _("With the cache, going first takes {ratio} times as long ({finding})."),
    }
    for side, effect in effects.items():
        ratio = ratio_text(effect.median_ratio)
        yield messages[side].format(ratio=ratio, finding=findings[effect.verdict])


def provenance(record: TimingRecord) -> str:
    """When and where it ran. The record is untrusted, so its text is shortened and sanitised."""
    versions = (f"{name} {version}" for name, version in record.versions.items())
    text = "; ".join([record.date, record.device, *versions])[:300]
    return _("Measured {details}.").format(details=printable(text))


def circumstances(record: TimingRecord, model_sha256: str) -> Iterator[str]:
    """Notes on the clock, and on a record of a model whose hash is not `model_sha256`."""
    tick = brief(1e6 * record.clock_tick, 4 if record.clock_tick > 1e-5 else 2)
    yield _("The clock's smallest step was {tick} µs, and the interval allows for it.").format(
        tick=tick
    )
    if record.repeats > 1:
        yield _("Each time is the mean of {n} runs in a row.").format(n=record.repeats)
    if record.model_sha256 != model_sha256:
        yield _("This record is of another model: its hash differs from this decoder's.")


UNTRUE_SUMMARY = for_later(
    "The summary in the file does not follow from its pairs, and was not used."
)
NOT_MEASURED = for_later("Not measured: memory, other batch sizes, and longer texts.")
