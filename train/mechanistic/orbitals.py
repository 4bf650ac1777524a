"""Filled and unfilled orbitals, conjugated chains included, and the electron paths that pairing them gives."""

from collections.abc import Container, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from rdkit import Chem

from ...curate.molecules.electrons import NON_METALS, free_electrons, shell_capacity, shell_electrons
from .graph import PathKind, SitePath
from .sites import heavy_skeleton, site_classes

Chain = tuple[int, ...]  # sites, outward from the orbital's own atom; every other bond breaks, starting with the first

_LONGEST_CHAIN = 5
_LONGEST_PATH = 7
_APART = 99  # the distance between two molecules


class Pairing(NamedTuple):
    filled: Chain
    unfilled: Chain  # empty for a heterolysis, in which a filled bond orbital simply leaves

    @property
    def source(self) -> int:
        return self.filled[0] if self.unfilled else self.filled[-1]

    @property
    def sink(self) -> int:
        return self.unfilled[0] if self.unfilled else self.source

    @property
    def path(self) -> SitePath:
        return SitePath(self.filled[::-1] + self.unfilled, PathKind.of(breaks_first=len(self.filled) % 2 == 0))


class Orbitals:
    def __init__(self, reactants: Chem.Mol) -> None:
        mol = heavy_skeleton(reactants)
        self.classes = site_classes(mol)
        self.bonds: dict[int, dict[int, float]] = {}
        self._lone_pair: set[int] = set()
        self._empty: set[int] = set()
        self.plain: set[int] = set()  # saturated carbons and their hydrogens
        for atom in mol.GetAtoms():
            site, element, shell = 2 * atom.GetIdx(), atom.GetAtomicNum(), shell_electrons(atom)
            self.bonds[site] = {2 * b.GetOtherAtomIdx(site // 2): b.GetBondTypeAsDouble() for b in atom.GetBonds()}
            if atom.GetTotalNumHs():
                self.bonds[site][site + 1], self.bonds[site + 1] = 1, {site: 1}
            if free_electrons(atom) >= 2:
                self._lone_pair.add(site)
            room = shell_capacity(element)
            if shell + 2 <= min(room, 8) or element not in NON_METALS or (room > 8 and atom.GetTotalDegree() > 2):
                self._empty.add(site)
            if element == 6 and atom.GetTotalDegree() == 4:
                self.plain |= {site, site + 1}
        self._distances = Chem.GetDistanceMatrix(mol, force=True)
        self.filled = cache(lambda site: self._chains((site,), self._lone_pair))
        self.unfilled = cache(lambda site: self._chains((site,), self._empty))

    def distinct_sites(self) -> list[int]:
        """One of each set of symmetric sites."""
        return sorted({self.classes[site]: site for site in sorted(self.bonds, reverse=True)}.values())

    def _chains(self, chain: Chain, ends: set[int]) -> list[Chain]:
        """A chain stops on a lone pair or empty orbital, or after a broken bond."""
        breaks_next = len(chain) % 2 == 1
        found = [chain] if not breaks_next or chain[-1] in ends else []
        if len(chain) < _LONGEST_CHAIN:
            for site in self.bonds[chain[-1]]:
                if site not in chain and (breaks_next or (site % 2 == 0 and chain[-1] % 2 == 0)):
                    found += self._chains((*chain, site), ends)
        return [longer for longer in found if len(longer) < 4 or self._is_conjugated(longer[:4], ends)]

    def _is_conjugated(self, chain: Chain, ends: set[int]) -> bool:
        """The far bond of a long chain is a π bond, or a σ bond that is ready to give or take a pair."""
        near, far = chain[-2:]
        if self.bonds[near][far] > 1:
            return True
        if ends is self._lone_pair:
            return self.bonds[chain[0]][chain[1]] > 1 and far in self._empty
        return far not in self.plain and far % 2 == 0

    def pairings(self, sources: Iterable[int], sinks: Iterable[int]) -> Iterator[Pairing]:
        """Within a molecule as well as between two."""
        sinks = list(sinks)
        for source in sources:
            for sink in sinks:
                if sink == source:
                    yield from (Pairing((other, source), ()) for other in self.bonds[source] if other not in self.plain)
                    continue
                bonded = sink in self.bonds[source]
                if bonded and (source % 2 or sink % 2):
                    continue
                for unfilled in self.unfilled(sink):
                    # A path that makes no σ bond is labelled at the last bond that it raises.
                    if not bonded or len(unfilled) < 3:
                        for filled in self.filled(source):
                            if len(filled + unfilled) <= _LONGEST_PATH and set(filled).isdisjoint(unfilled):
                                yield Pairing(filled, unfilled)

    def among(self, sources: Container[int], sinks: Container[int]) -> Iterator[Pairing]:
        """The pairings of these site classes. Symmetry lets one source stand for its class, but not then one sink."""
        chosen = [site for site in self.distinct_sites() if self.classes[site] in sources]
        seen = set()
        for pairing in self.pairings(chosen, [site for site in self.bonds if self.classes[site] in sinks]):
            if (shape := self.shape(pairing)) not in seen:
                seen.add(shape)
                yield pairing

    def doubt(self, pairing: Pairing) -> float:
        """A rule of thumb against long paths, and those that leave a charge on a plain carbon."""
        sites = pairing.path.sites
        return 2.0 ** (len(sites) + 4 * (sites[0] in self.plain) + 4 * (sites[-1] in self.plain))

    def shape(self, pairing: Pairing) -> tuple[object, ...]:
        """Equal for pairings that symmetry makes the same."""
        apart = self.distance(pairing.source, pairing.sink)
        return *(tuple(self.classes[site] for site in chain) for chain in pairing), apart

    def distance(self, a: int, b: int) -> int:
        return int(min(self._distances[a // 2, b // 2] + a % 2 + b % 2, _APART))
