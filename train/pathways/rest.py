"""Which of the species that a search has met are likely to last. Models always propose a step, so they cannot say."""

from collections import Counter
from functools import lru_cache

from ...curate.molecules.smiles import read_smiles, smarts
from .search import ISOMER_SHARE, Search, State

# Roughly how far from lasting each of these makes a species.
_UNREST = {
    "[$([#6+,#6-]),$([#6][Li,Na,K,Mg,Zn,Cu]);!$([C-]#*)]": 3,
    "[$([#6v3+0]),$([#8,#16;v1+0]),$([F,Cl,Br,I;X0+0])]": 3,  # radicals
    "[#8,F,Cl,Br,I;+]": 2,
    "[$([#7-X2;!$(*=*)]),$([#1+,#1-]),$([N][Li,Na,K]),$([B,Al;-;!H0])]": 2,
    "[$([O-][CX4]),$([OH-]),$(O([Li,Na,K,Mg])[CX4,#1]),$([O;-,H1]C=C)]": 1,  # alkoxides and enols
    "[CX4;$(C([OH,O-,NH2+,NH3+])[O,N,Cl,Br])]": 1,  # tetrahedral intermediates
    "[$([CX4]([OH])([O,N,Cl,Br])[O,N,Cl,Br]),$([N+;!H0]C=O),$([N+]=C[OH])]": 1.75,  # acyl groups' too
    "[$([N+;!H0]),$([O;H1]C=O),$([F,Cl,Br,I;H1])]": 0.25,  # a proton that a base would take
}
_LASTING = 2  # less unrest than this


@lru_cache(maxsize=4096)
def unrest(mixture: str) -> float:
    mol = read_smiles(mixture)
    return sum(weight * len(mol.GetSubstructMatches(smarts(pattern))) for pattern, weight in _UNREST.items())


def end_products(search: Search) -> dict[str, State]:
    """New molecules that last, in mixtures from which the likeliest step leads back or uphill; the likeliest first."""
    found: dict[str, State] = {}
    for state in sorted(search.expanded[1:], key=lambda state: -state.probability):
        trail, onward, level = state.trail(), state.likeliest_next, unrest(state.mixture)
        given = Counter([*search.start.mixture.split("."), *(smiles for step in trail for smiles in step.added)])
        fresh = [s for s in sorted(Counter(state.mixture.split(".")) - given) if not _is_mere_salt(s)]
        main = max(fresh, key=lambda smiles: read_smiles(smiles).GetNumAtoms(), default=None)
        turns_back = onward is None or any(sorted(onward.split(".")) == step.mixture.split(".") for step in trail)
        in_a_dip = level <= unrest(trail[-2].mixture) and (turns_back or unrest(onward or "") > level)
        if main and unrest(main) < _LASTING and in_a_dip and level < unrest(search.start.mixture) + 1:
            found.setdefault(main, state)
    floor = ISOMER_SHARE * max((state.probability for state in found.values()), default=0)
    return {main: state for main, state in found.items() if state.probability >= floor}


def _is_mere_salt(smiles: str) -> bool:
    mol = read_smiles(smiles)
    return mol.HasSubstructMatch(smarts("[Li,Na,K,Mg]")) and not mol.HasSubstructMatch(smarts("[#6]"))
