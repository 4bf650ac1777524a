"""Mixtures in which nothing happens. The lists are model-written."""

import random
from collections.abc import Iterator, Sequence

from ...curate.molecules.smiles import read_smiles, smarts
from ..chain.examples import Example
from ..model import AT_REST
from ..pathways.workup import organic_size
from .mechanisms import flask_of

APROTIC_SOLVENTS = ("C1CCOC1", "ClCCl", "Cc1ccccc1", "CCOCC", "C1COCCO1", "c1ccccc1", "CCCCCC", "CCCCC", "CN(C)C=O")
SOLVENTS = (
    *APROTIC_SOLVENTS,
    *("O", "O", "CO", "CCO", "CC(C)O", "CC#N", "CCOC(C)=O", "CC(C)=O", "CS(C)=O", "ClC(Cl)Cl", "C1CCCCC1", "COCCOC"),
)
_SALTS = ("[Na+].[Cl-]", "[K+].[Cl-]", "[Li+].[Cl-]", "[K+].[Br-]", "[Na+].[Br-]", "[K+].[I-]", "[Na+].[I-]")
_WEAK_REAGENTS = ("CCN(CC)CC", "c1ccncc1", "CCN(C(C)C)C(C)C")
_REAGENTS = (
    *("[Na+].[OH-]", "[K+].[OH-].O", "[Na+].[OH-].O", "O=C([O-])[O-].[K+].[K+]", "O=C([O-])O.[Na+]", "[BH4-].[Na+]"),
    *("C[O-].[Na+]", "CC(=O)[O-].[Na+]", "[C-]#N.[K+]", "[N-]=[N+]=[N-].[Na+]", "N", *_WEAK_REAGENTS),
)
# Groups that solvents or halide salts may attack, or that patents reduce with reagents that they leave out.
_LABILE = (
    "[$([Cl,Br,I][!c]),$([CX3](=O)[O,S][C,S,P]=O),$(C=[N,C]=*),$(O[SX4]),$([O,N]1CC1),$([O,N]O),$([NH2]N),$([CH]=O),$(C=[N;!R]),"
    "$([!#6;!#7;!#8;!#9;!#16;!#17;!#35;!#53]),$([!+0]),$([CH2](c)[O,N]),$(C#C)]"
)
# Anything that a base, a mild nucleophile or borohydride could act on.
_FUNCTIONAL = "[$([!#6;!H0]),$(*=,#[!#6]),$([F,Cl,Br,I]c:n),$([F,Cl,Br,I]c:c:c:n)]"
_ACIDIC = "[$([OH][C,S,P]=O),$([OH]c),$([SH]),$([nH])]"


def inert_examples(molecules: Sequence[str], count: int, rng: random.Random) -> Iterator[Example]:
    """Each of several solvents, or else of a stable one of `molecules` among solvents, salts and idle reagents."""
    stable = [m for m in molecules if organic_size(m) and m not in SOLVENTS and not _has(m, _LABILE)]
    plain = [molecule for molecule in stable if not _has(molecule, _FUNCTIONAL)]
    for _ in range(count):
        draw = rng.random()
        if draw < 0.15 or not plain:
            parts = [*rng.sample(sorted(set(SOLVENTS)), rng.randint(3, 4)), *rng.sample(_SALTS, rng.randint(0, 1))]
        elif draw < 0.35:
            parts = [rng.choice(plain), rng.choice(_REAGENTS), *rng.sample(APROTIC_SOLVENTS, rng.randint(0, 1))]
        else:
            solute = min(rng.sample(stable, min(len(stable), rng.randint(1, 4))), key=len)  # small ones, as users try
            parts = [solute, *rng.sample(SOLVENTS, rng.choice((0, 1, 1, 1, 2, 2)))]
            if rng.random() < 0.3:
                parts.append(rng.choice(_SALTS))
            elif rng.random() < 0.15 and not _has(solute, _ACIDIC):
                parts.append(rng.choice(_WEAK_REAGENTS))
        yield Example(flask_of(read_smiles(".".join(parts))), endings=(AT_REST,))


def _has(smiles: str, pattern: str) -> bool:
    return bool(read_smiles(smiles).HasSubstructMatch(smarts(pattern)))
