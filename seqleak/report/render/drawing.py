"""A plot as a list of SVG shapes. Widths are shares, so in a page it fits any screen and its text keeps its size."""

import math
import textwrap
from dataclasses import dataclass, field

INK = "currentColor"  # the page's text colour, and black in a file
COLOURS = ("#3b7dd8", "#dd7a1f", "#1d9a8a", "#9468d4", "#c9558b", "#78828f", "#8f9a1e", "#a8683f")
LINE_HEIGHT = 15
_LETTERS_PER_LINE = 42  # what a narrow phone holds
_HORIZONTAL = ("x", "x1", "x2", "cx", "width")


@dataclass(frozen=True)
class Axis:
    """From values to percentages."""

    low: float
    high: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(100 * min(max(share, 0), 1), 2)

    def ticks(self) -> list[tuple[float, str]]:
        """Up to six round values, each with its position."""
        span = self.high - self.low
        if span <= 0:
            return [(self(self.low), f"{self.low:g}")]
        unit = 10 ** math.floor(math.log10(span / 5))
        step = next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) < 5.5)
        steps = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [(self(number * step), f"{number * step:z,.10g}") for number in steps]


@dataclass(frozen=True)
class Shape:
    tag: str
    given: dict[str, float | str]  # horizontal positions in percent, and all others in pixels
    words: str = ""  # of a text; of any other shape, its tooltip

    def attributes(self, width: int | None = None) -> dict[str, str]:
        """With a width in pixels there are no percentages, which some drawing programs misread."""

        def written(name: str, value: float | str) -> str:
            if isinstance(value, str):
                return value
            if name in _HORIZONTAL:
                return f"{round(value * width / 100, 1):g}" if width else f"{round(value, 2):g}%"
            return f"{round(value, 2):g}"

        return {name.replace("_", "-"): written(name, value) for name, value in self.given.items()}


@dataclass
class Drawing:
    """It grows downwards: shapes are placed from `height`, which then moves past them."""

    shapes: list[Shape] = field(default_factory=list)
    height: float = 0

    def add(self, tag: str, words: str = "", /, **attributes: float | str) -> None:
        self.shapes.append(Shape(tag, attributes, words))

    def text(self, x: float, y: float, words: str, anchor: str = "start", **style: float | str) -> None:
        self.add("text", words, x=x, y=y, text_anchor=anchor, fill=INK, **style)

    def rule(self, y: float, label: str = "", opacity: float = 0.15) -> None:
        """A line across the plot, with a label in the left margin."""
        self.add("line", x1=0, x2=100, y1=y, y2=y, stroke=INK, opacity=opacity)
        if label:
            self.text(0, y + 4, label, "end", dx=-6, opacity=0.75)

    def paragraph(self, words: str, x: float = 50, anchor: str = "middle") -> None:
        for line in textwrap.wrap(words, _LETTERS_PER_LINE):
            self.height += LINE_HEIGHT
            self.text(x, self.height, line, anchor)
        self.height += 5
