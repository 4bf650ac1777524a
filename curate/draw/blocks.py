"""Setting drawn things out on a page, in rows and columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .labels import FONT_SIZE
from .lettering import FONTS, markup, text_width, wrapped
from .panel import Panel
from .shapes import STROKE, moved, pair, sign
from .stages import Link

PAGE_MARGIN = 2
_ARROW_MARGIN = 10
_PADDING = 7  # around a panel
_LINE_SPACING = 1.3


class Sign(NamedTuple):
    """A plus or a minus, about its centre."""

    plus: bool

    def svg(self) -> str:
        return sign(0j, 5, self.plus)


class Text(NamedTuple):
    """One line, from the left end of its baseline."""

    text: str
    size: float
    attributes: str = ""

    def svg(self) -> str:
        return f"<text font-size='{self.size}' {self.attributes}>{markup(self.text, self.size)}</text>"


@dataclass(frozen=True, eq=False)
class StraightArrow:
    """From its tail, to the right."""

    length: float
    link: Link = Link.CARRIED

    def svg(self) -> str:
        dashes = "stroke-dasharray='5 5'" if self.link is Link.GAP else ""
        heads = f"M{self.length:.1f},0l-10,-3.6l2,3.6l-2,3.6z"
        if self.link is Link.RESONANCE:
            heads += "M-3,0l10,-3.6l-2,3.6l2,3.6z"
        shaft = f"<path d='M0,0H{self.length - 6:.1f}' {STROKE} {dashes}/>"
        return f"<g class='{self.link.name.lower()}'>{shaft}<path d='{heads}'/></g>"


class Placed(NamedTuple):
    item: Panel | Sign | Text | StraightArrow
    origin: complex
    scale: float = 1
    attributes: str = ""

    def svg(self) -> str:
        body = "".join(self.item.elements) if isinstance(self.item, Panel) else self.item.svg()
        if self.scale == 1 and not self.attributes:
            return moved(body, self.origin)
        return f"<g transform='translate({pair(self.origin)}) scale({self.scale:.2f})' {self.attributes}>{body}</g>"


@dataclass(frozen=True)
class Block:
    """Things in a box that starts at x = 0. The blocks of a row line up on y = 0."""

    parts: tuple[Placed, ...] = ()
    width: float = 0
    above: float = 0
    below: float = 0

    @property
    def height(self) -> float:
        return self.above + self.below

    @classmethod
    def of(cls, panel: Panel, scale: float = 1, attributes: str = "") -> Block:
        centre, half = panel.space.bounds().grown(_PADDING)
        placed = Placed(panel, scale * (half.real - centre), scale, attributes)
        return cls((placed,), 2 * scale * half.real, scale * half.imag, scale * half.imag)

    @classmethod
    def sign(cls, plus: bool = True, width: float = 28, scale: float = 1) -> Block:
        return cls((Placed(Sign(plus), complex(width / 2), scale),), width, 6, 6)

    @classmethod
    def arrow(cls, arrow: StraightArrow) -> Block:
        return cls((Placed(arrow, complex(_ARROW_MARGIN)),), arrow.length + 2 * _ARROW_MARGIN, 4, 4)

    @classmethod
    def text(cls, text: str, size: float, width: float, attributes: str = "") -> Block:
        """Wrapped to the width, with its lines aligned on the left."""
        lines = []
        for line in wrapped(text, size, width):
            placed = Placed(Text(line, size, attributes), 0j)
            lines.append(cls((placed,), text_width(line, size), size, size * (_LINE_SPACING - 1)))
        return cls.column(lines, centred=False)

    @classmethod
    def row(cls, blocks: Iterable[Block]) -> Block:
        parts: list[Placed] = []
        x = above = below = 0.0
        for block in blocks:
            parts += block._shifted(x)
            x, above, below = x + block.width, max(above, block.above), max(below, block.below)
        return cls(tuple(parts), x, above, below)

    @classmethod
    def column(cls, blocks: Sequence[Block], axis: int = 0, gap: float = 0, centred: bool = True) -> Block:
        """It lines up in a row as its block number `axis` would."""
        width = max((block.width for block in blocks), default=0)
        parts: list[Placed] = []
        above = sum(block.height + gap for block in blocks[:axis]) + (blocks[axis].above if blocks else 0)
        y = -above
        for block in blocks:
            parts += block._shifted(complex((width - block.width) / 2 if centred else 0, y + block.above))
            y += block.height + gap
        return cls(tuple(parts), width, above, y - gap if blocks else 0)

    @classmethod
    def rows(cls, blocks: Iterable[Block], width: float) -> list[Block]:
        """As many to a row as fit."""
        rows: list[list[Block]] = []
        used = width
        for block in blocks:
            if not rows or used + block.width > width:
                rows.append([])
                used = 0
            rows[-1].append(block)
            used += block.width
        return [cls.row(row) for row in rows]

    def _shifted(self, offset: complex) -> list[Placed]:
        return [part._replace(origin=part.origin + offset) for part in self.parts]

    def padded(self, margin: float) -> Block:
        """With its top left corner at the origin."""
        parts = self._shifted(complex(margin, margin + self.above))
        return replace(self, parts=tuple(parts), width=self.width + 2 * margin, above=0, below=self.height + 2 * margin)

    def svg(self, zoom: float = 1) -> str:
        page = self.padded(PAGE_MARGIN)
        size = f"width='{zoom * page.width:.0f}' height='{zoom * page.height:.0f}'"
        view = f"viewBox='0 0 {page.width:.0f} {page.height:.0f}'"
        return (
            f"<svg xmlns='http://www.w3.org/2000/svg' role='img' {size} {view} "
            f"fill='currentColor' font-family='{FONTS}' font-size='{FONT_SIZE}' style='max-width:100%;height:auto'>"
            f"{''.join(part.svg() for part in page.parts)}</svg>"
        )
