"""What is on a drawn page, whichever program saved it. Points are in bond lengths, with y running downwards."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...steps.arrows import Arrow
from ...steps.notation import WrittenSide

CURL_REACH = 1.4  # from an atom to the end of a curly arrow that means it


def coordinate(text: str) -> float:
    if not abs(value := float(text)) < 1e9:  # nor is it infinite, or not a number
        raise ValueError(text)
    return value


class Bounds(NamedTuple):
    low: complex
    high: complex

    @classmethod
    def around(cls, points: Iterable[complex]) -> Bounds:
        xs, ys = zip(*((point.real, point.imag) for point in points), strict=True)
        return cls(complex(min(xs), min(ys)), complex(max(xs), max(ys)))

    @property
    def centre(self) -> complex:
        return (self.low + self.high) / 2

    @property
    def corners(self) -> list[complex]:
        return [complex(x.real, y.imag) for x in self for y in self]

    def gap(self, other: Bounds) -> float:
        below, above = other.low - self.high, self.low - other.high
        return abs(complex(max(below.real, above.real, 0), max(below.imag, above.imag, 0)))

    def distance(self, point: complex) -> float:
        return self.gap(Bounds(point, point))


@dataclass(eq=False)
class PageMolecule:
    """A molecule, or the ions of one label. Each atom's map number is its own on the whole page."""

    side: WrittenSide
    points: dict[int, complex]  # by map number, of the atoms that can be seen
    box: Bounds
    numbers: Sequence[int]  # of all its atoms, hidden ones too
    generic: Sequence[str] = ()  # labels that were not understood, and so stand for any group
    text: str = ""  # if it is only a typed formula
    problem: str | None = None

    def distance(self, point: complex) -> float:
        if self.text:
            return self.box.distance(point)
        return min(abs(point - own) for own in self.points.values())


class PageText(NamedTuple):
    words: str
    box: Bounds


class PageCurl(NamedTuple):
    """A curly arrow."""

    start: complex
    end: complex
    electrons: int
    named: tuple[Arrow, ...] = ()  # what it can mean, likeliest first, if the file names its atoms


@dataclass(frozen=True, eq=False)
class ReactionArrow:
    """From tail to head. An arc or an elbow has more than two points."""

    points: tuple[complex, ...]
    is_resonance: bool = False

    @cached_property
    def boxes(self) -> list[Bounds]:
        """Short pieces of its shaft."""
        pieces = 8
        ends = zip(self.points, self.points[1:], strict=False)
        return [
            Bounds.around([a + (b - a) * i / pieces, a + (b - a) * (i + 1) / pieces])
            for a, b in ends
            for i in range(pieces)
        ]

    def gap(self, box: Bounds) -> float:
        return min(box.gap(piece) for piece in self.boxes)


@dataclass(eq=False)
class Transition:
    """What one reaction arrow joins. A structure with curly arrows and nothing after it has no products."""

    reactants: list[PageMolecule]
    products: list[PageMolecule]
    agents: list[PageMolecule] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    is_resonance: bool = False
    is_fork: bool = False  # another arrow leaves the same reactants
    is_stated: bool = False  # the file says what the sides are, and they were not taken from the layout


@dataclass
class Page:
    structures: list[PageMolecule]
    curls: list[PageCurl] = field(default_factory=list)
    arrows: list[ReactionArrow] = field(default_factory=list)
    lines: list[tuple[complex, ...]] = field(default_factory=list)  # without a head; one may be an arrow's elbow
    texts: list[PageText] = field(default_factory=list)
    listed: list[list[Transition]] = field(default_factory=list)  # schemes that the file itself states exactly
    about: dict[str, str] = field(default_factory=dict)  # metadata for all its steps
    is_one_flask: bool = False  # without reaction arrows, every molecule is present at the step

    def holding(self, numbers: Iterable[int]) -> list[PageMolecule]:
        return list(dict.fromkeys(self._by_atom[number] for number in numbers if number in self._by_atom))

    @cached_property
    def owners(self) -> dict[PageCurl, PageMolecule | None]:
        """The structure whose electrons each curly arrow moves."""
        return {
            curl: self.holding(curl.named[0].source)[0] if curl.named else nearest(self.structures, curl.start)
            for curl in self.curls
        }

    @cached_property
    def _by_atom(self) -> dict[int, PageMolecule]:
        return {number: structure for structure in self.structures for number in structure.numbers}


def nearest(structures: list[PageMolecule], point: complex) -> PageMolecule | None:
    """That a curly arrow's end can mean."""
    near = (each for each in structures if each.box.distance(point) <= CURL_REACH)
    return min(
        (each for each in near if each.distance(point) <= CURL_REACH), key=lambda s: s.distance(point), default=None
    )


def linked_groups[Item: Hashable](items: Iterable[Item], links: Iterable[Iterable[Item]]) -> list[list[Item]]:
    """The items in the groups that the links join, all in their own order."""
    leader = {item: item for item in items}

    def find(item: Item) -> Item:
        while leader[item] != item:
            leader[item] = leader[leader[item]]
            item = leader[item]
        return item

    for link in links:
        found = [find(item) for item in link]
        leader |= dict.fromkeys(found, found[0]) if found else {}
    groups: dict[Item, list[Item]] = {}
    for item in leader:
        groups.setdefault(find(item), []).append(item)
    return list(groups.values())
