"""The limits and tick labels of one axis of a Bokeh figure."""

import math
from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
from bokeh.models import (
    Axis,
    BasicTicker,
    CustomJSTicker,
    CustomJSTickFormatter,
    FixedTicker,
    NoOverlap,
    Range1d,
)
from numpy.typing import ArrayLike, NDArray

AxisType = Literal["linear", "log", "labelled"]

_ZERO_STRIP = 0.08  # the share of a log axis that is set aside for 0
_MOST_DECADES = 280  # Bokeh divides one end of a log axis by the other, which must not overflow

# Bokeh's own log ticker turns linear over two decades, and has no place for 0.
_LOG_TICKS = """
const { end } = cb_data, start = Math.max(cb_data.start, low);
const [from, to] = [Math.log10(start), Math.log10(end)], ticks = [];
const every = Math.ceil((to - from + 0.5) / 7), sizes = to - from < 1.99 ? [1, 2, 5] : [1];
const inView = preferred.filter((tick) => tick >= start && tick <= end);
if (inView.length > 2) return inView;
if (to <= from) return zero == null ? [] : [zero];
if (to - from < 0.9) {
  const least = (end - start) / 6, unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * [1, 2, 5, 10].find((size) => size * unit >= least);
  for (let n = 0; n < 8; n++) ticks.push(step * (Math.ceil(start / step) + n));
} else for (let power = every * Math.floor(from / every); power <= to + 1e-9; power += every) {
  ticks.push(...sizes.map((size) => Number(`${size}e${power}`)));
}
return zero == null ? ticks : [zero, ...ticks.filter((tick) => tick > 1.001 * low)];
"""
_TICK_LABEL = """
const label = labels.find(([place]) => place === tick);
if (label) return label[1];
const value = Number(tick.toPrecision(12)), size = Math.abs(value);
const isPlain = size === 0 || (log ? size >= 0.01 && size < 1e3 : size >= 1e-4 && size < 1e6);
return String(isPlain ? value : value.toExponential()).replace("+", "").replace(/^-/, "−") + suffix;
"""


class Limits:
    """The reader can zoom in from these limits, and never out. Bokeh picks the ticks."""

    def __init__(self, axis: Axis, range: Range1d, type: AxisType) -> None:
        self._axis, self._range, self.is_log = axis, range, type == "log"
        self.low, self.high = 1.0, 10.0
        self._zero: float | None = None  # where 0 is drawn on a log axis
        self._ticker = (
            FixedTicker()
            if type == "labelled"
            else BasicTicker(desired_num_ticks=5, num_minor_ticks=0)
        )
        axis.update(
            ticker=CustomJSTicker(major_code=_LOG_TICKS) if self.is_log else self._ticker,
            formatter=CustomJSTickFormatter(code=_TICK_LABEL),
            major_label_policy=NoOverlap(min_distance=4),
        )
        self.set(self.low, self.high)

    def set(
        self,
        low: float,
        high: float,
        *,
        zero: bool = False,
        labels: Mapping[float, str] | None = None,
        suffix: str = "",
        ticks: Iterable[float] = (),
    ) -> None:
        """`zero` adds a place for 0 to a log axis. `labels` are a labelled axis's only ticks.

        A log axis has the given `ticks` until a zoom leaves too few of them.
        """
        self.low, self.high = start, end = float(low), float(high)
        named = {float(place): text for place, text in (labels or {}).items()}
        self._zero = None
        if zero:
            start = max(self.low / (self.high / self.low) ** _ZERO_STRIP, math.ulp(0))
            self._zero = start * (self.low / start) ** 0.25
            named[self._zero] = "0"
        if self.is_log:
            # With a model among these, each change would make Bokeh walk the whole document.
            self._axis.ticker.args = {"low": self.low, "zero": self._zero, "preferred": list(ticks)}
        elif isinstance(self._ticker, FixedTicker):
            self._ticker.ticks = sorted(named)  # or NoOverlap would drop their labels
        self._axis.formatter.args = {
            "labels": list(named.items()),
            "log": self.is_log,
            "suffix": suffix,
        }
        self._range.update(start=start, end=end, reset_start=start, reset_end=end)

    def cover(self, values: Iterable[float], *, zero: bool = False) -> None:
        """Set a log axis to the powers of ten around the positive, finite values."""
        powers = [math.log10(value) for value in values if 0 < value < math.inf] or [0]
        high = min(max(math.ceil(max(powers) + 0.1), -299), 308)
        low = max(math.floor(min(powers) - 0.1), high - _MOST_DECADES, -300)
        self.set(10.0 ** min(low, high - 1), 10.0**high, zero=zero)

    def zoom_to(self, start: float, end: float) -> None:
        """Move the reader's view, within the limits."""
        # Bokeh sends only changes, and the reader may have moved since these were last sent.
        self._range.update(start=math.nextafter(start, end), end=math.nextafter(end, start))
        self._range.update(start=start, end=end)

    def place(self, values: ArrayLike) -> NDArray[np.float64]:
        """Where values are drawn: whatever is off the scale sits at its end."""
        exact = np.asarray(values, dtype=float)
        placed = exact.clip(min(self.low, self.high), max(self.low, self.high))
        return placed if self._zero is None else np.where(exact == 0, self._zero, placed)

    def value_at(self, place: float) -> float:
        """The inverse of `place`."""
        return 0.0 if self._zero and place < self.low else float(self.place(place))

    def fraction(self, values: ArrayLike) -> NDArray[np.float64]:
        """How far along the axis values are drawn, from 0 to 1."""
        scale = np.log if self.is_log else np.asarray
        start, end = scale(self._range.start), scale(self._range.end)
        return np.asarray((scale(self.place(values)) - start) / (end - start))
