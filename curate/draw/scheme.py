"""Setting drawn molecules out as a reaction scheme."""

from collections.abc import Sequence
from dataclasses import dataclass

from .panel import Panel, pair

_STROKE = "fill='none' stroke='currentColor' stroke-width='1.4'"


def plus_sign(centre: complex) -> str:
    return f"<path d='M{pair(centre - 6)}h12m-6,-6v12' {_STROKE}/>"


@dataclass(frozen=True)
class Block:
    """SVG that fills a box with its top left corner at the origin."""

    body: str
    width: float
    height: float

    @classmethod
    def of(cls, panel: Panel) -> "Block":
        corner, size = panel.bounds()
        return cls(_moved("".join(panel.elements), -corner), size.real, size.imag)

    @classmethod
    def row(cls, blocks: Sequence["Block"], separator: str = "") -> "Block":
        height, x = max((block.height for block in blocks), default=0), 0.0
        parts: list[str] = []
        for block in blocks:
            if separator and parts:
                parts.append(plus_sign(complex(x + 12, height / 2)))
                x += 24
            parts.append(_moved(block.body, complex(x, (height - block.height) / 2)))
            x += block.width
        return cls("".join(parts), x, height)

    @classmethod
    def column(cls, blocks: Sequence["Block"]) -> "Block":
        width, y, parts = max((block.width for block in blocks), default=0), 0.0, []
        for block in blocks:
            parts.append(_moved(block.body, complex((width - block.width) / 2, y)))
            y += block.height
        return cls("".join(parts), width, y)

    def scaled(self, factor: float, attributes: str = "") -> "Block":
        return Block(
            f"<g transform='scale({factor})' {attributes}>{self.body}</g>", self.width * factor, self.height * factor
        )

    def svg(self) -> str:
        width, height = f"{self.width:.0f}", f"{self.height:.0f}"
        return (
            f"<svg xmlns='http://www.w3.org/2000/svg' role='img' width='{width}' height='{height}' "
            f"viewBox='0 0 {width} {height}' font-family='sans-serif' style='max-width:100%;height:auto'>"
            f"{self.body}</svg>"
        )


def _moved(body: str, offset: complex) -> str:
    return f"<g transform='translate({pair(offset)})'>{body}</g>"


def scheme(reactants: Block, spectators: Sequence[Block], products: Sequence[Block], max_width: int) -> str:
    """Spectators stand, muted, over and under the reaction arrow. A wide scheme wraps after that arrow."""
    style = "class='spectator' opacity='.55'"
    muted = [block.scaled(round(max(0.4, min(0.7, 100 / block.height)), 2), style) for block in spectators]
    muted.sort(key=lambda block: -block.width)
    over, under = Block.row(muted[::2]), Block.row(muted[1::2])
    length = max(70, over.width + 16, under.width + 16)
    shaft = f"<path d='M8,5H{length - 14:.1f}' {_STROKE}/><path d='M{length - 8:.1f},5l-10,-4v8z' fill='currentColor'/>"
    space = max(over.height, under.height)
    padded = [
        Block("", 0, space - over.height),
        over,
        Block(shaft, length, 10),
        under,
        Block("", 0, space - under.height),
    ]
    left, right = Block.row([reactants, Block.column(padded)]), Block.row(products, "+")
    return (Block.row if left.width + right.width <= max_width else Block.column)([left, right]).svg()
