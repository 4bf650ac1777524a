"""What a check reports."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from rdkit import Chem

Severity = Literal["error", "warning"]
Side = Literal["reactants", "products"]

# Provably wrong, and kept out of snapshots. Every other code is a warning, for a chemist to judge.
ERROR_CODES = frozenset(
    {
        "unreadable",
        "no-single-step",
        "map-repeated",
        "map-missing",
        "map-element",
        "unbalanced-atoms",
        "unbalanced-hydrogens",
        "unbalanced-isotopes",
        "unbalanced-charge",
        "arrow-jumps",
        "no-electrons",
        "half-bond",
        "octet",
        "wrong-products",
        "independent-steps",
        "stereo-changed",
    }
)
PLAUSIBILITY_CODES = frozenset(
    {
        "uphill-proton-transfer",
        "poor-leaving-group",
        "unreactive-site",
        "unactivated-addition",
        "wrong-polarity",
        "weak-nucleophile",
        "unstable-cation",
        "uphill-abstraction",
        "strong-bond-homolysis",
        "forbidden-pericyclic",
    }
)
WARNING_CODES = PLAUSIBILITY_CODES | frozenset(
    {
        "map-unpaired",
        "map-mismatch",
        "no-change",
        "branched-arrows",
        "label-mismatch",
        "stereo-retained",
        "stereo-inverted",
        "stereo-addition",
        "stereo-elimination",
        "stereo-electrocyclic",
        "stereo-strained",
        "stereo-unpaired",
        "lost-hydrogens",
        "spectator-competes",
        "unsourced-element",
        "model-made",
    }
)


@dataclass(frozen=True)
class AtomRef:
    side: Side
    index: int  # in the order written, from 0
    map: int | None


@dataclass(frozen=True)
class Finding:
    code: str
    message: str
    atoms: tuple[AtomRef, ...] = ()
    fix: str | None = None  # the whole step, mended
    split_into: tuple[str, ...] = ()  # or else the steps that the record lumps together
    added: tuple[str, ...] = ()  # SMILES of what those steps hold and the record does not

    @property
    def severity(self) -> Severity:
        return "error" if self.code in ERROR_CODES else "warning"

    def to_json(self) -> dict[str, object]:
        return {"code": self.code, "severity": self.severity} | vars(self) | {"atoms": tuple(map(asdict, self.atoms))}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Finding:
        atoms = tuple(AtomRef(**atom) for atom in data["atoms"])
        steps, added = (tuple(data.get(name, ())) for name in ("split_into", "added"))
        return cls(data["code"], data["message"], atoms, data["fix"], steps, added)


def refs(side: Side, atoms: Iterable[Chem.Atom]) -> tuple[AtomRef, ...]:
    return tuple(AtomRef(side, atom.GetIdx(), atom.GetAtomMapNum() or None) for atom in atoms)


def worst_severity(findings: Iterable[Finding]) -> Severity | None:
    return min((finding.severity for finding in findings), default=None)
