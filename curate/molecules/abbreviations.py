"""Structures for the labels that chemists write: CF3, OTBS, EtO2C, NH3+, and whole formulas such as Et3N."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple
from unicodedata import normalize

from rdkit import Chem

from .tokens import ATOM

_LONGEST = 40  # characters; the reading backtracks
_GENERIC = re.compile(r"(?:R|Ar|X|Y|Z|Het|HetAr|Alk|Hal|Nu|Nuc|LG|PG|EWG|EDG)(?:\d{0,2}|'{1,3})")
_METALS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(("Li", "Na", "K", "Cs", "Ag"), (1,)),
    **dict.fromkeys(("Mg", "Ca", "Ba", "Zn", "Hg", "Ni", "Pd"), (2,)),
    **dict.fromkeys(("Fe", "Sm"), (2, 3)),
    "Cu": (1, 2),
}
_CHALCOGENS = ("S", "Se", "Te")
_VALENCES = _METALS | {
    **dict.fromkeys(("H", "F", "Cl", "Br", "I"), (1,)),
    **dict.fromkeys(("C", "Si", "Ge", "Sn", "Ti"), (4,)),
    **dict.fromkeys(("B", "Al", "N"), (3,)),
    **dict.fromkeys(_CHALCOGENS, (6, 4, 2)),
    **dict.fromkeys(("P", "As"), (5, 3)),
    "O": (2,),
}
_TURNABLE = ("NCO", "OCN", "NCS", "SCN")  # other groups when read backwards, and programs differ in how they save them
_BONDS = {1: "", 2: "=", 3: "#"}


class _Part(NamedTuple):
    """An element that can take several bonds, or a finished piece as SMILES with the order of its one bond."""

    text: str
    order: int = 0  # 0 for an element
    repeats: bool = False  # the second O of O2, which is not the other half of a peroxide


@cache
def _table(name: str) -> dict[str, str]:
    table = tomllib.loads(files(__package__).joinpath("abbreviations.toml").read_text("utf-8"))[name]
    return {label: smiles for labels, smiles in table.items() for label in labels.split()}


@cache
def _token() -> re.Pattern[str]:
    names = "|".join(sorted([*_table("groups"), *_VALENCES], key=len, reverse=True))
    return re.compile(rf"(?:\((?P<inner>(?:[^()]|\([^()]*\))+)\)|(?P<name>{names}|Ar|R|X))(?P<count>[1-9]?)")


def is_generic(label: str) -> bool:
    """Whether the label stands for any of many groups, as R¹, Ar and X do."""
    return bool(_GENERIC.fullmatch(_tidied(label)))


@lru_cache(maxsize=1024)
def group_smiles(label: str, bonds: int = 1, leftwards: bool = False) -> str | None:
    """SMILES that start at the labelled atom, whose own bonds have orders that sum to `bonds`; with 0, a molecule.

    `leftwards`: the label is drawn to the left of its bond, so it may be written backwards, as a nitrile's NC is.
    """
    label = _tidied(label)
    if bonds == 1 and label in _table("whole") and not (leftwards and label == "NC"):
        return _table("whole")[label]
    if leftwards and label in _TURNABLE:
        return None
    signed = re.fullmatch(r"([+-]?)(.+?)([+-]?)", label)
    if not signed or len(label) > _LONGEST or (signed[1] and signed[3]):
        return None
    charge = {"+": 1, "-": -1, "": 0}[signed[1] or signed[3]]
    if not (parts := _parts(signed[2])):
        return None
    if not bonds:
        return _molecule(parts, charge)
    forwards = None if label.startswith("NCC") else _forwards(parts, bonds, charge)  # NCCH2 starts with a nitrile
    if leftwards and label == "NC":
        forwards = None
    return forwards or _ending_at_bond(parts, bonds, charge) or _forwards(_backwards(parts), bonds, charge)


def _tidied(label: str) -> str:
    """Without sub- and superscripts, in Unicode or in MDL's and Marvin's codes, or the hyphens of `t-Bu`."""
    label = normalize("NFKC", re.sub(r"\\[sSn]|[\^_{}\s]", "", label))
    label = label.translate(str.maketrans("−–⊖⊕′’", "---+''"))
    label = re.sub(r"(tert|sec|iso)-?(?=Bu|Pr)", lambda match: match[1][0], label)
    return re.sub(r"(?<![A-Z])([nistcomp])-(?=[A-Z])|(?<=[ONS(])([nistc])-(?=[A-Z])", r"\1\2", label)


def _parts(text: str) -> list[_Part] | None:
    parts: list[_Part] = []
    text = re.sub(r"(?<=\w)[=≡#-](?=\w)", "", text)  # the valences settle the bonds
    text = re.sub(r"^O2N", "(NO2)", text)
    while text:
        if not (match := _token().match(text)):
            return None
        text, name, count = text[match.end() :], match["name"], int(match["count"] or 1)
        if name in ("R", "Ar", "X"):
            parts += [_Part("*", 1)] * count
        elif name in _table("groups"):
            parts += [_Part(_table("groups")[name], 1)] * count
        elif name:
            parts += [
                _Part(f"[{name}]", 1) if _VALENCES[name] == (1,) else _Part(name, 0, bool(i)) for i in range(count)
            ]
        elif match["inner"] in ("O", "=O", "S", "=S"):
            parts += [_Part(match["inner"][-1], 2)] * count
        elif match["inner"] == "CH2":
            parts += [_Part("C"), _Part("[H]", 1), _Part("[H]", 1)] * count
        elif inner := group_smiles(match["inner"], leftwards=not parts):
            parts += [_Part(inner, 1)] * count
        else:
            return None
    return parts


def _backwards(parts: list[_Part]) -> list[_Part]:
    turned = parts[::-1]
    return [part._replace(repeats=i > 0 and turned[i - 1].repeats) for i, part in enumerate(turned)]


def _forwards(parts: Sequence[_Part], bonds: int, charge: int) -> str | None:
    if parts[0].order:
        return parts[0].text if len(parts) == 1 and parts[0].order == bonds and not charge else None
    return next(_chains(parts, bonds, charge), None)


def _molecule(parts: list[_Part], charge: int) -> str | None:
    """What comes before the first central atom is bonded to it: the ethyls of Et3N, or both halves of MeI."""
    centre = next((i for i, part in enumerate(parts) if not part.order), None)
    if centre is None:
        if len(parts) == 2 and not charge:
            return ".".join(ATOM.sub(r"\g<0>%99", part.text, count=1) for part in parts)
        atom = re.fullmatch(r"\[(\w+)\]", parts[0].text) if len(parts) == 1 and charge else None
        return atom and f"[{atom[1]}{charge:+d}]"
    return next(_chains([parts[centre], *parts[:centre], *parts[centre + 1 :]], 0, charge), None)


def _ending_at_bond(parts: list[_Part], bonds: int, charge: int) -> str | None:
    """The label read from left to right with its bond at the end, as CH3CO and BocHN are."""
    if len(parts) == 1 or bonds not in _BONDS or not (smiles := _molecule([*parts, _Part("[99*]", bonds)], charge)):
        return None
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    mol.UpdatePropertyCache(strict=False)
    end = next(atom.GetIdx() for atom in mol.GetAtoms() if atom.GetIsotope() == 99)
    return str(Chem.MolToSmiles(mol, rootedAtAtom=end, canonical=False)).removeprefix("[99*]").lstrip("=#")


def _chains(parts: Sequence[_Part], used: int, charge: int) -> Iterator[str]:
    """Each way to give the first part, an element that has `used` bonds already, and all after it, a usual valence."""
    element = parts[0].text
    if element == "O" and next((part.repeats for part in parts[1:] if not part.order), False):
        return
    for own in dict.fromkeys((0, charge)):  # a charge goes on the last atom that can take it
        symbol = f"[{element}{own:+d}]" if own else f"[{element}]"
        for valence in _valences(element, own):
            oxo = (valence - 2) // 2 if element in _CHALCOGENS and not own else 0
            yield from (symbol + rest for rest in _bonded(parts[1:], valence - used, charge - own, oxo))


def _valences(element: str, charge: int) -> Sequence[int]:
    if not charge:
        return _VALENCES[element]
    if element in ("B", "Al"):
        return (3 - charge,)
    lowest = min(_VALENCES[element])
    return (lowest - 1,) if lowest == 4 or element in _METALS else (lowest + charge,)


def _bonded(parts: Sequence[_Part], free: int, charge: int, oxo: int) -> Iterator[str]:
    """Each way to bond these parts to an atom that has `free` bonds left, and needs `oxo` more =O for its valence."""
    if free <= 0 or not parts:
        if not (free or parts or charge or oxo > 0):
            yield ""
        return
    part, rest = parts[0], parts[1:]
    if part.order or part.text in ("O", "S"):
        order = part.order or 2
        still_needed = oxo - 1 if (part.text, order) == ("O", 2) else oxo
        yield from (f"({_BONDS[order]}{part.text}){more}" for more in _bonded(rest, free - order, charge, still_needed))
    if not part.order and free in _BONDS and oxo <= 0:
        yield from (_BONDS[free] + chain for chain in _chains(parts, free, charge))
