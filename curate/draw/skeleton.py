"""The skeleton that two molecules share."""

from typing import Any

from rdkit.Chem import rdFMCS

from .molecule import Molecule

_MOST_SEEDS = 120  # a few milliseconds; unlike a time limit, it gives the same picture on every machine


class _Budget(rdFMCS.MCSProgress):
    def __init__(self) -> None:
        super().__init__()
        self.left = _MOST_SEEDS

    def __call__(self, *_: object) -> bool:
        self.left -= 1
        return self.left > 0


def shared_skeleton(new: Molecule, old: Molecule) -> dict[int, int]:
    """The ids in `old` by those in `new`, whatever the bond orders. It is large, but perhaps not the largest."""
    options: Any = rdFMCS.MCSParameters()  # RDKit's stubs mistype its fields
    options.BondTyper = rdFMCS.BondCompare.CompareAny
    options.BondCompareParameters.RingMatchesRingOnly = True
    options.ProgressCallback = _Budget()
    common = rdFMCS.FindMCS([new.mol, old.mol], options)
    if not common.numBonds:
        return {}
    ours, theirs = (molecule.mol.GetSubstructMatch(common.queryMol) for molecule in (new, old))
    return {new.ids[a]: old.ids[b] for a, b in zip(ours, theirs, strict=True)}
