"""The structures and reaction arrows of a scheme."""

from collections.abc import Mapping, Sequence

from ..checks.findings import Side
from ..steps.arrows import Arrows, touched_atoms
from .abbreviations import abbreviated
from .arrange import approaches, arrange
from .blocks import Block, StraightArrow
from .curls import draw_arrows
from .marks import RING_MARGIN, SINK_MARGIN, SOURCE_MARGIN, mark_source_and_sink, number_atoms, ring_atoms
from .molecule import Molecule
from .options import Marks, Style
from .panel import Panel
from .redraw import LastDrawn, places_of
from .stages import Stage

ARROW_COLOUR = "#d6336c"
SHORTEST_ARROW = 56
_ASIDE_SCALE = 0.75  # of what stands over or under a reaction arrow
_ASIDE_WIDTH = 300
_LARGEST_NAMED_REAGENT = 2  # drawn atoms; a larger one appears only where it reacts
_MOST_NAMED_ATOMS = 4  # a finding about more atoms than this names none of them


def with_plus_signs(blocks: Sequence[Block]) -> list[Block]:
    return [Block.row([Block.sign(), block]) if number else block for number, block in enumerate(blocks)]


class Artist:
    """Draws molecules in the order in which they are met, and remembers how it drew each atom."""

    def __init__(self, stages: Sequence[Stage], style: Style, marks: Marks) -> None:
        self.style, self.marks, self.single_step = style, marks, len(stages) == 1
        reacting = {atom for stage in stages for atom in (*touched_atoms(stage.arrows), *stage.ringed.values())}
        # Where the arrows do not say what changes, nothing is hidden.
        untraced = [molecule for stage in stages if not stage.traced for molecule in stage.reactants + stage.products]
        self.in_full = reacting.union(*(molecule.ids for molecule in untraced))
        self.places: dict[int, LastDrawn] = {}
        self.double_bonds: set[frozenset[int]] = set()
        self._shown: dict[Molecule, Molecule] = {}

    def shown(self, molecules: Sequence[Molecule]) -> list[Molecule]:
        return [self._shown[molecule] for molecule in molecules]

    def reactants(self, stage: Stage) -> list[Block]:
        source, sink = stage.mapped.get(self.marks.source or 0), stage.mapped.get(self.marks.sink or 0)
        margins = {atom: room for atom, room in ((sink, SINK_MARGIN), (source, SOURCE_MARGIN)) if atom is not None}
        margins |= dict.fromkeys(stage.ringed_on("reactants"), RING_MARGIN)
        panels = self._panels(stage.reactants, stage.arrows, stage.double_bonds, margins)
        for panel in panels:
            draw_arrows(panel, "currentColor" if self.style.plain else ARROW_COLOUR, dotted=not self.style.complete)
            mark_source_and_sink(panel, source, sink)
            self._mark(panel, stage, "reactants")
        return with_plus_signs([Block.of(panel) for panel in panels])

    def products(self, stage: Stage, products: list[Molecule]) -> list[Block]:
        """A step's are in the order in which their atoms were, from left to right; a mechanism's largest is first."""

        def position(molecule: Molecule) -> float:
            known = [self.places[atom].point.real for atom in molecule.ids if atom in self.places]
            return sum(known) / len(known) if known and stage.arrows else 0

        products = sorted(products, key=position if self.single_step else lambda molecule: -len(molecule))
        margins = dict.fromkeys(stage.ringed_on("products"), RING_MARGIN)
        panels = self._panels(products, margins=margins, with_maps=self.marks.numbers or bool(stage.ringed))
        for panel in panels:
            self._mark(panel, stage, "products")
        return with_plus_signs([Block.of(panel) for panel in panels])

    def arrow(
        self, label: str, spectators: list[Molecule], joining: list[Molecule], leaving: list[Molecule]
    ) -> tuple[StraightArrow, Block]:
        scale = 1 if self.style.complete else _ASIDE_SCALE
        under = [self._signed(panel, scale, plus=False) for panel in self._panels(leaving, with_maps=False)]
        muted = "class='spectator'" if self.style.plain else "class='spectator' opacity='.6'"
        over = [Block.of(panel, scale, muted) for panel in self._panels(spectators, with_maps=False)]
        if not self.style.complete:
            over.sort(key=lambda block: -block.width)
            over, under = over[::2], under + over[1::2]
            for reagent in (self._shortened(molecule.plain) for molecule in joining):
                if len(reagent) <= _LARGEST_NAMED_REAGENT:
                    over.append(self._signed(Panel(arrange([reagent], [], {})[0]), scale, plus=True))
        above, below = Block.rows(over, _ASIDE_WIDTH), Block.rows(under, _ASIDE_WIDTH)
        if label:
            above.insert(0, Block.text(label, 11, _ASIDE_WIDTH, "class='step' font-weight='bold' opacity='.55'"))
        arrow = StraightArrow(max([SHORTEST_ARROW, *(row.width for row in above + below)]))
        return arrow, Block.column([*above, Block.arrow(arrow), *below], axis=len(above))

    def _signed(self, panel: Panel, scale: float, plus: bool) -> Block:
        return Block.row([Block.sign(plus, width=12, scale=0.65), Block.of(panel, scale)])

    def _shortened(self, molecule: Molecule) -> Molecule:
        return abbreviated(molecule, self.in_full) if self.style.abbreviate else molecule

    def _panels(
        self,
        molecules: Sequence[Molecule],
        arrows: Arrows = (),
        double_bonds: set[frozenset[int]] | None = None,
        margins: Mapping[int, float] | None = None,
        with_maps: bool = True,
    ) -> list[Panel]:
        self._shown |= {molecule: self._shortened(molecule if with_maps else molecule.plain) for molecule in molecules}
        shown = self.shown(molecules)
        links = approaches(shown, arrows)
        clusters = arrange(shown, links, self.places)
        panels = [Panel(cluster, double_bonds or self.double_bonds, arrows, links, margins) for cluster in clusters]
        for panel in panels:
            self.double_bonds -= panel.orders.keys()
            self.double_bonds |= {bond for bond, order in panel.orders.items() if order == 2}
            for molecule, points, *_ in panel.structures:
                self.places |= places_of(molecule, points)
        return panels

    def _mark(self, panel: Panel, stage: Stage, side: Side) -> None:
        ringed = stage.ringed_on(side)
        names = {atom: f"atom {ref.index + 1}" for atom, ref in ringed.items() if not ref.map}
        if not self.marks.numbers or len(names) > _MOST_NAMED_ATOMS:
            names = {}
        ring_atoms(panel, {atom: names.get(atom, "") for atom in ringed})
        if self.marks.numbers:
            number_atoms(panel)
