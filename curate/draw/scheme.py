"""Steps set out as one continuous scheme, in which each intermediate is drawn once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..steps.step import Reaction
from .artist import SHORTEST_ARROW, Artist
from .blocks import PAGE_MARGIN, Block, StraightArrow
from .molecule import Molecule
from .options import Caption, Marks, Style
from .stages import Link, stages_of

_NOTE_COLOUR = "#c77700"  # legible on white and on black
_NOTE_WIDTH = 240
_TITLE_SIZE, _CAPTION_SIZE, _NOTE_SIZE = 16, 13, 11
_ROW_GAP = 16
_BOLD_WIDENING = 1.12


class DrawnStep(NamedTuple):
    """The molecules are those in the panels of the scheme."""

    reactants: list[Molecule]
    products: list[Molecule]
    spectators: list[Molecule]
    arrow: StraightArrow


class Scheme(NamedTuple):
    page: Block
    steps: list[DrawnStep]


def lay_out(
    steps: Sequence[Reaction], style: Style, marks: Marks | None = None, caption: Caption | None = None
) -> Scheme:
    marks, caption = marks or Marks(), caption or Caption()
    if style.plain:
        marks = Marks()
    stages = stages_of(steps, marks.ringed)
    if style.complete:  # an arrow across a gap would be read as a step
        stages = [replace(stage, link=Link.NONE, relative=None) if stage.relative else stage for stage in stages]
    artist = Artist(stages, style, marks)
    width = style.max_width - 2 * PAGE_MARGIN
    passages: list[list[Block]] = []  # each starts on a new row
    drawn = []
    reactants: list[Block] = []
    for number, stage in enumerate(stages):
        following = stages[number + 1] if number + 1 < len(stages) else None
        if stage.link is not Link.CARRIED:
            reactants = artist.reactants(stage)
        if stage.link is Link.NONE:
            passages.append([])
        if note := caption.notes.get(number):
            ink = "class='note'" if style.plain else f"class='note' fill='{_NOTE_COLOUR}'"
            reactants[0] = Block.column(
                [reactants[0], Block.text(note, _NOTE_SIZE, max(_NOTE_WIDTH, reactants[0].width), ink)]
            )
        cells = passages[-1]
        label = str(number + 1) if len(stages) > 1 and not style.plain and not style.complete else ""
        spectators = stage.spectators if len(stages) == 1 or style.complete else []
        if following and following.link is Link.CARRIED:
            leaving = [product for product in stage.products if product not in following.carried.values()]
            joining = [reactant for reactant in following.reactants if reactant not in following.carried]
            arrow, block = artist.arrow(label, spectators, joining, leaving)
            cells += _with_arrow(reactants, block, width)
            reactants = artist.reactants(following)
            products = [*following.carried, *leaving]
        else:
            products = stage.products
            going_on = [following.relative] if following and following.relative else products
            arrow, block = artist.arrow(label, spectators, [], [p for p in products if p not in going_on])
            cells += _with_arrow(reactants, block, width)
            final = _kept_together(artist.products(stage, going_on), width)
            if following and following.relative:
                final = _with_arrow(final, Block.arrow(StraightArrow(SHORTEST_ARROW, following.link)), width)
            cells += final
        drawn.append(DrawnStep(artist.shown(stage.reactants), artist.shown(products), artist.shown(spectators), arrow))
    rows = [row for cells in passages for row in Block.rows(cells, width)]
    return Scheme(_captioned(Block.column(rows, gap=_ROW_GAP, centred=len(stages) == 1), caption, width), drawn)


def _kept_together(blocks: list[Block], width: float) -> list[Block]:
    return [Block.row(blocks)] if sum(block.width for block in blocks) <= width else blocks


def _with_arrow(blocks: list[Block], arrow: Block, width: float) -> list[Block]:
    """A row ends after an arrow, if it can, rather than before one."""
    return [*blocks[:-1], *_kept_together([blocks[-1], arrow], width)]


def _captioned(body: Block, caption: Caption, width: float) -> Block:
    blocks = [body]
    if caption.title:
        title = Block.text(caption.title, _TITLE_SIZE, width / _BOLD_WIDENING, "font-weight='bold'")
        blocks.insert(0, replace(title, width=title.width * _BOLD_WIDENING))
    lines = [(caption.conditions, ""), (caption.citation, "font-style='italic'")]
    if below := [Block.text(text, _CAPTION_SIZE, width, attributes) for text, attributes in lines if text]:
        blocks.append(Block.column(below, centred=False))
    return Block.column(blocks, gap=10, centred=False)
