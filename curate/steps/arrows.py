"""Curly arrows and their text code."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from ..errors import UnreadableError
from ..limits import MAX_ARROWS

Site = tuple[int, ...]  # one atom, or the two atoms of a bond

_SITE = r"([0-9]{1,9})(?:,([0-9]{1,9}))?"
_ARROW = re.compile(rf"{_SITE}([=-]){_SITE}")


class Arrow(NamedTuple):
    """One or two electrons moving between sites. Atoms are map numbers in a step and indices in the engine."""

    source: Site
    target: Site
    electrons: int = 2

    def __str__(self) -> str:
        target = self.target
        if self.electrons == 2 and len(self.source) == 1 and self.source[0] in target:
            target = (far_end(target, self.source[0]),)
        return ("=" if self.electrons == 2 else "-").join(",".join(map(str, site)) for site in (self.source, target))

    def renumbered(self, numbers: Mapping[int, int]) -> Arrow:
        return Arrow(tuple(numbers[a] for a in self.source), tuple(numbers[a] for a in self.target), self.electrons)

    def ordered(self) -> Arrow:
        """The same arrow with each bond's atoms sorted, for comparing."""
        return Arrow(tuple(sorted(self.source)), tuple(sorted(self.target)), self.electrons)


Arrows = tuple[Arrow, ...]


def far_end(bond: Site, atom: int) -> int:
    return bond[0] if bond[-1] == atom else bond[-1]


def touched_atoms(arrows: Iterable[Arrow]) -> set[int]:
    return {atom for arrow in arrows for atom in arrow.source + arrow.target}


def format_arrows(arrows: Iterable[Arrow]) -> str:
    return ";".join(map(_code_of, arrows))


@lru_cache(maxsize=4096)  # a dataset uses the same few arrows throughout
def _code_of(arrow: Arrow) -> str:
    return str(arrow)


@lru_cache(maxsize=4096)
def parse_arrows(code: str) -> Arrows:
    """Read a code such as `10=20;20,21=21`. Spaces and stray separators, common in published files, are ignored."""
    parts = [part for piece in code.split(";") if (part := re.sub(r"\s*([,=-])\s*", r"\1", piece).strip().strip(","))]
    if len(parts) > MAX_ARROWS:
        raise UnreadableError(f"The step has {len(parts)} arrows; the limit is {MAX_ARROWS}.")
    return tuple(_parse_arrow(part) for part in parts)


def _parse_arrow(text: str) -> Arrow:
    match = _ARROW.fullmatch(text)
    if not match:
        raise UnreadableError(f"'{text[:40]}' is not an arrow: write one like 10=20, 20,21=21 or 10-10,20.")
    source, target = (tuple(int(n) for n in match.group(i, i + 1) if n) for i in (1, 4))
    electrons = 2 if match[3] == "=" else 1
    if electrons == 2 and len(source) == len(target) == 1:
        target = source + target
    if set(source) == set(target) or any(len(set(site)) < len(site) for site in (source, target)):
        raise UnreadableError(f"The arrow {text} leads nowhere: it names the same atom or bond twice.")
    return Arrow(source, target, electrons)
