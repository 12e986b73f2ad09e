"""A sentence for each finding, by its name. `evidence.py` fills in the facts."""

from collections.abc import Callable

from floatlab.i18n import for_later, ngettext

SENTENCES = {
    # The size of the errors
    "identical": for_later("No value differs."),
    **dict.fromkeys(
        ("size, by user", "size, by dtype"),
        for_later(
            "The normalised L2 error is {error}; up to {noise} is plain rounding in {format}."
        ),
    ),
    "size, by values": for_later(
        "The normalised L2 error is {error}. One side's values all fit {format}, whatever "
        "they are stored as, and there up to {noise} is plain rounding."
    ),
    "size, by scaled values": for_later(
        "The normalised L2 error is {error}. One side's values are {format} values times one "
        "factor, and in {format} up to {noise} is plain rounding."
    ),
    "size, by digits": for_later(
        "The normalised L2 error is {error}. One side has no more digits than {format}, "
        "where up to {noise} is plain rounding."
    ),
    "plain": for_later("No value stands out, so any bug here is no larger than the rounding."),
    "two kinds": for_later(
        "{count:,} values, the first at {place}, are off by more than {beyond} of the size of "
        "those around them, while a quarter or more {rest}."
    ),
    "only by a jump": for_later(
        "Rounding does that only through a jump, such as an argmax or a choice of expert."
    ),
    "gross": for_later("The errors are as large as the values, all over."),
    "above the ceiling": for_later(
        "Only a very long sum or an ill-conditioned problem loses that much by rounding."
    ),
    "few values": for_later(
        "With so few values, one sum that cancels could do that, and so could a bug."
    ),
    "narrower step": for_later(
        "A step in {narrower}, a very long sum or an ill-conditioned problem would explain it. "
        "If there is none, that is a bug: give {format} as the format to say so."
    ),
    "long sums or a narrower step": for_later(
        "Long sums, cancellation, many layers or a step in a narrower format can do that, "
        "and so can a small bug."
    ),
    "block format": for_later(
        "A step in {format} can do that, and would hide a bug of that size. To see one, give both "
        "sides the same quantised values."
    ),
    "long sums": for_later(
        "Long sums, cancellation or many layers can do that, and so can a small bug."
    ),
    "residue": for_later(
        "The values are small, and could be what is left when sums cancel. Rounding can make "
        "such values wholly different, so compare the terms, or give a reference."
    ),
    "get a reference": for_later("A reference in higher precision would help to settle it."),
    "look for a NaN's source": for_later(
        "Look for an overflow, a division by 0 or memory that was never written."
    ),
    "unrelated integers": for_later("These are whole numbers, and nearly all of them differ."),
    "integers": for_later(
        "Whole numbers do not round: if integer arithmetic made these, any difference is a bug. "
        "If an argmax, a threshold or a quantiser did, compare the floats that went into it."
    ),
    # Printed values
    "agree as printed": for_later("The values agree as far as their printed digits can show."),
    "last digit": for_later(
        "They differ in the last printed digit: save the arrays, or print more."
    ),
    "agree to few digits": for_later(
        "The values agree as far as their printed digits can show, which is to about {blur} of "
        "their size. To see further, save the arrays or print more digits."
    ),
    "the rest is printing": for_later("The rest is what printing so few digits does."),
    # Causes
    "masks": for_later(
        "The two sides write a mask differently, as {actual_mask} and as {expected_mask}."
    ),
    "stalled": for_later(
        "The values of {side} stop at {top}, a power of two: a sum stalls there when "
        "its terms are too small for its accumulator."
    ),
    "offset": for_later("Actual is expected plus a constant offset, {offset}."),
    "zeros": for_later("Actual is 0 wherever it was sampled."),
    "factor": for_later("Actual is expected times a constant factor, {factor}."),
    "transpose": for_later("Actual is expected transposed: axes {first} and {second} are swapped."),
    "shift": for_later("Actual is expected shifted by {shift:+} along axis {axis}."),
    "reversal": for_later("Actual is expected reversed along axis {axis}."),
    "row factors": for_later(
        "Each row is off by a factor of its own, typically by {share}%: look at what the "
        "rows are divided by, such as a softmax's sum or a norm's epsilon."
    ),
    "power": for_later(
        "Actual is expected to the power {exponent}, rescaled: as a softmax is when its inputs "
        "are multiplied by that. Look at a temperature, a scale or the base of the exponential."
    ),
    "grid": for_later(
        "The values lie on a grid, and the worst is off by one step of it, {step}: "
        "a quantiser does that to an input that differs only by rounding."
    ),
    # Places
    "tail of zeros": for_later(
        "The tail of actual is 0, the last {count:,} values from {first}: "
        "look for a loop that stops short of a partial block."
    ),
    "row": for_later("The large errors are confined to one row, from {first} to {last}."),
    "tail": for_later(
        "The large errors are confined to the tail, the last {count:,} values from {first}: "
        "look for a loop that stops short of a partial block."
    ),
    "column": for_later("The large errors are confined to one column, {column}."),
    "tail of rows": for_later(
        "The large errors are confined to the tail of the rows, from column {column}: "
        "look for a loop that stops short of a partial block."
    ),
    "stretch": for_later("The large errors are confined to the stretch from {first} to {last}."),
    # Signs
    "toward zero": for_later(
        "Actual is about {factor} times expected, and as noisy as that many truncations to "
        "{format} would make it: this is rounding toward zero."
    ),
    "perhaps toward zero": for_later(
        "Actual is about {factor} times expected. Steps that truncate to {format} would do that, "
        "by rounding toward zero, and so would a small bug."
    ),
    "one way": for_later(
        "The large errors all have one sign: of those examined, {above:,} are too high and "
        "{below:,} too low."
    ),
    "mostly a factor": for_later(
        "Most of the error is one factor: row after row, actual is about {factor} times expected."
    ),
    "grew or shrank": for_later(
        "The errors lean one way: of the values examined, {shrank:,} shrank and {grew:,} grew. "
        "Rounding errs both ways alike, so look at a constant, a divisor or an epsilon."
    ),
    "above or below": for_later(
        "The errors lean one way: of the values examined from {low} to {high}, {above:,} are too "
        "high and {below:,} too low. Rounding errs both ways alike, so look at the formula."
    ),
    "rows lean": for_later(
        "The errors of a row lean one way, typically by {share}%. A rounded number that the row "
        "shares does that, and so does a slightly wrong divisor, as with another epsilon."
    ),
    # Casts
    "rounded": for_later("{Side} is {other} rounded to {formats}."),
    "truncated": for_later(
        "{Side} is {other} truncated to {formats}. Rounding to nearest would halve the "
        "error, and not pull it towards 0."
    ),
    "directed": for_later("{Side} is {other} in {formats}, rounded {direction}."),
    "one is a cast": for_later("{Other} is the reference, correctly rounded to {grid}."),
    "ties": for_later("{Side} rounds to nearest too, but its ties go {direction}."),
    "near ties": for_later(
        "{Side} differs only where the reference is all but halfway between two values."
    ),
    "other direction": for_later("{Side} follows another rule: it always rounds {direction}."),
    "stochastic": for_later(
        "{Side} follows another rule: it rounds stochastically, up or down by chance."
    ),
    "flushed": for_later("{Side} flushes subnormal values to 0, such as {input} at {place}."),
    "rounded twice": for_later(
        "{Side} rounds twice, first to {first_format}, and so misses the nearest value: at "
        "{place}, {input} becomes {output}, not {nearest}."
    ),
    "truncated first": for_later(
        "{Side} first truncates to {first_format}, and so misses the nearest value: at "
        "{place}, {input} becomes {output}, not {nearest}."
    ),
    "other inputs": for_later(
        "{Side} misses the nearest value in every direction, as if its inputs were a little "
        "different: at {place}, {input} becomes {output}, not {nearest}."
    ),
    "misrounded": for_later(
        "{Side} follows no rounding rule: at {place}, {input} becomes {output}, not {nearest}."
    ),
    # The reference
    "against the reference": for_later(
        "Against the reference, the normalised L2 error is {actual} for actual and {expected} for "
        "expected: a ratio of {ratio}."
    ),
    "far from the reference": for_later(
        "Both sides are far from the reference, compared with how they differ."
    ),
    "far less accurate": for_later(
        "{Side} is far less accurate: a bug, or a method that throws digits away."
    ),
    "less accurate": for_later(
        "{Side} is {times} times less accurate than {other}. A cruder method could do that, and "
        "so could a bug."
    ),
    "less accurate than its format": for_later(
        "{Side} is less accurate than {format} should be: its error is {times} times plain "
        "rounding. A cruder method could do that, and so could a bug."
    ),
    "no yardstick": for_later(
        "One side is more precise than {format}, so it is no yardstick for the other."
    ),
    "as accurate": for_later(
        "The two sides are about equally accurate, at their worst values too."
    ),
    # The whole comparison
    "inherited": for_later(
        "But {name} is nearly as far off, and errors grow from layer to layer, as in a quantised "
        "model."
    ),
    "bug further on": for_later("The error starts here, and by {name} it is beyond rounding."),
    "order unknown": for_later(
        "The files do not record which tensor was computed first, so the error may start at "
        "another. Number the names in running order to find it."
    ),
    "not matched": for_later("Not all tensors could be compared, so the two sides do not match."),
    "partial": for_later(
        "Only the values that were printed are compared. Save the arrays to compare the rest."
    ),
    # Logits
    "no distribution": for_later(
        "Neither side has a distribution at position {position:,}: both may be broken."
    ),
    "one distribution": for_later("Only one side has a distribution at position {position:,}."),
    "may overflow": for_later("A sound program can overflow {format}, and a bug can make NaN too."),
    "one mask": for_later(
        "At position {position:,}, one side masks tokens to which the other gives a probability "
        "of {probability}."
    ),
    "likely tokens masked": for_later("Rounding does not mask likely tokens."),
    "padding": for_later("Padding or a top-k cut can do that, and so can a wrong mask."),
    "identical logits": for_later(
        "The logits are identical, so there is no difference to judge. That clears neither "
        "side of a bug that they share, or that this input does not reach."
    ),
    "few logits": for_later(
        "So few distinct logits are too little to judge by: compare a longer text."
    ),
    "usual logit error": for_later(
        "The usual error of a logit is {steps} steps of {format}, which is {of_spread} of the "
        "logits' spread."
    ),
    "half agree": for_later("At half or more of the positions, the two sides agree exactly."),
    "no flips": for_later("No top token changed."),
    "another answer": for_later(
        "That is another answer altogether, and beyond even coarse quantisation."
    ),
    "too many steps": for_later("A sound model in {format} stays well under {ceiling} steps."),
    "no changed expert": for_later(
        "At position {position:,}, layer {layer} is off by {steps} steps, and no changed expert "
        "came before it. A sound model in {format} stays well under {ceiling} steps."
    ),
    "perplexity": for_later(
        "Perplexity moves from {before} to {after}, which is more than chance and more "
        "than rounding costs."
    ),
    "calm logits": for_later(
        "No position stands out, so any bug here is no larger than the rounding."
    ),
    "stored logits": for_later(
        "Merely storing the logits in {format} explains most of it, and no position stands "
        "out. A smaller bug would show only in a wider format."
    ),
    "shifted rows": for_later(
        "Whole rows are shifted, which changes no probability: one side may hold "
        "log-probabilities. If so, take log-softmax of both."
    ),
    "rerun in FP32": for_later(
        "Rounding in {format} does that much, but a small bug would hide under it. To settle "
        "it, run both sides in FP32: rounding shrinks there, and a bug does not."
    ),
    "error jumps": for_later(
        "The error jumps at position {position:,}, and reaches {worst} steps. A rounding that "
        "changed an expert does that, and so does a bug that few inputs reach."
    ),
    "a lot for the stated format": for_later(
        "That is a lot for {format}. Long sums or a touchy model can do it, and so can a small bug."
    ),
    "a lot for the format": for_later(
        "That is a lot for {format}, but quantised weights or a narrower step inside would "
        "explain it. If there are none, state the format."
    ),
    # Logits, run again in a wider format
    "stays": for_later("The difference stays with both sides in {format}, so it is not rounding."),
    "still in doubt": for_later("With both sides in {format} it is still in doubt."),
    "vanishes": for_later("With both sides in {format}, the difference vanishes."),
    "agree when wider": for_later("With both sides in {format}, they agree."),
    "shrinks": for_later("With both sides in {format}, the difference is {times} times smaller."),
    "too few digits": for_later(
        "So it comes from {format}, but it is more than a little rounding: an overflow, or "
        "too few digits for this model."
    ),
    "rounding shrinks": for_later("Rounding shrinks with the format's step, and a bug does not."),
}

COUNTED: dict[str, Callable[[int], str]] = {  # by the finding's count
    "both NaN": lambda n: ngettext(
        "Both sides are NaN at {count:,} place, where nothing can be compared.",
        "Both sides are NaN at {count:,} places, where nothing can be compared.",
        n,
    ),
    "overflow": lambda n: ngettext(
        "{count:,} value, at {place}, is huge on one side and not finite on the other: "
        "an overflow, or two ways of writing a mask.",
        "{count:,} values, the first at {place}, are huge on one side and not finite on the "
        "other: an overflow, or two ways of writing a mask.",
        n,
    ),
    "unmatched": lambda n: ngettext(
        "{count:,} NaN or infinity, at {place}, is not matched on the other side.",
        "{count:,} NaNs or infinities, the first at {place}, are not matched on the other side.",
        n,
    ),
    "stand out": lambda n: ngettext(
        "{count:,} value, at {place}, is off by more than {beyond} of the size of those around it, "
        "where most {rest}.",
        "{count:,} values, the first at {place}, are off by more than {beyond} of the size of "
        "those around them, where most {rest}.",
        n,
    ),
    "low rank": lambda n: ngettext(
        "The error matrix has rank {count}: a bias, or one term of a matrix product, "
        "is missing or wrong.",
        "The error matrix has rank {count}: that many terms of a matrix product are missing "
        "or wrong.",
        n,
    ),
    "gross positions": lambda n: ngettext(
        "Yet at {count:,} position, {position:,}, the error is about as large as the logits.",
        "Yet at {count:,} positions, first at {position:,}, the error is about as large as the "
        "logits.",
        n,
    ),
    "flips": lambda n: ngettext(
        "The {count:,} flip is at a top-two margin of {widest}.",
        "The {count:,} flips are at top-two margins of up to {widest}.",
        n,
    ),
}
