"""Rough acid and base strengths by functional group, as features."""

import tomllib
from functools import cache
from importlib.resources import files

from rdkit import Chem

from ...curate.molecules.acidity import AcidsOrBases
from ...curate.molecules.smiles import smarts


@cache
def _table() -> dict[str, list[tuple[str, int]]]:
    return tomllib.loads(files(__package__).joinpath("strengths.toml").read_text("utf-8"))


def pka_by_atom(mol: Chem.Mol, role: AcidsOrBases) -> dict[int, int]:
    """For acids, the pKa of each atom that carries a proton; for bases, that of each atom's conjugate acid."""
    return {
        match[0]: pka
        for pattern, pka in reversed(_table()[role])
        for match in mol.GetSubstructMatches(smarts(pattern), uniquify=False)
    }
