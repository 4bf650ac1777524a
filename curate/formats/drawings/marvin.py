"""Marvin documents, whose curly arrows name their atoms."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from rdkit import Chem

from ...molecules.drawn import ELEMENTS
from ...molecules.electrons import NON_METALS
from ...steps.arrows import Arrow, Site
from .page import Bounds, Page, PageCurl, PageMolecule, PageText, ReactionArrow, Transition, coordinate
from .sketch import HASH, WAVY, WEDGE, Atom, Sketch, SketchBond

_BOND_LENGTH = 1.54
_RADICALS = {"mono": 1, "diva": 2, "triv": 3}  # monovalent, divalent1 and so on
_KINDS = {"1": "SINGLE", "S": "SINGLE", "2": "DOUBLE", "D": "DOUBLE", "3": "TRIPLE", "T": "TRIPLE", "A": "AROMATIC"}
_STYLES = {"W": WEDGE, "H": HASH, "1": WEDGE, "6": HASH, "3": WAVY, "4": WAVY}  # the numbers are MDL's
_HALF_HEADS = 2 | 4  # left and right, among an arrow's flags
_ROLES = ("reactantList", "productList", "agentList")


def marvin_pages(root: Element) -> Iterator[Page]:
    for document in list(root.iter("MDocument")) or [root]:
        yield _Document(document).page()


class _Document:
    def __init__(self, document: Element) -> None:
        self._document = document
        self._sketch = Sketch()
        self._numbers: dict[str, int] = {}  # by reference, such as `m1.a5`
        self._bonded: list[set[int]] = []
        self._members: dict[Element, range] = {}
        self._named_by_arrows = {reference for end in document.iterfind("MEFlow/*") for reference in _references(end)}

    def page(self) -> Page:
        nested = {inner for outer in self._document.iter("molecule") for inner in outer.iterfind(".//molecule")}
        definitions = {inner for group in self._document.iter("Rgroup") for inner in group.iter("molecule")}
        for molecule in self._document.iter("molecule"):
            if molecule not in nested and molecule not in definitions:
                first = len(self._sketch.atoms) + 1
                self._add_molecule(molecule, molecule.get("molID", "m1"))
                self._members[molecule] = range(first, len(self._sketch.atoms) + 1)
        page = Page(self._sketch.structures(), is_one_flask=True)
        self._bonded = [{bond.start, bond.end} for bond in self._sketch.bonds]
        page.curls = [self._curl(flow) for flow in self._document.iter("MEFlow")]
        for line in self._document.iter("MPolyline"):
            points = tuple(map(_point, line.iter("MPoint")))
            if len(points) > 1 and (line.get("headLength") or line.get("tailLength")):
                is_resonance = bool(line.get("headLength") and line.get("tailLength"))
                page.arrows.append(ReactionArrow(points if line.get("headLength") else points[::-1], is_resonance))
            elif len(points) > 1:
                page.lines.append(points)
        for box in [*self._document.iter("MTextBox"), *self._document.iter("MReactionSign")]:
            words = re.sub(r"(?<!\\)\{[^}]*\}", "", box.findtext("Field") or "").replace("\\n", "\n").strip()
            if words and (corners := list(map(_point, box.iter("MPoint")))):
                page.texts.append(PageText(words, Bounds.around(corners)))
        for reaction in self._document.iter("reaction"):
            self._add_reaction(page, reaction)
        for entry in self._document.iter("property"):
            if (name := entry.get("title")) and (value := entry.findtext("scalar")):
                page.about[name] = value
        return page

    def _add_reaction(self, page: Page, reaction: Element) -> None:
        def structures(role: str) -> list[PageMolecule]:
            return page.holding(
                n for molecule in reaction.iterfind(f"{role}/molecule") for n in self._members[molecule]
            )

        arrow = reaction.find("arrow")
        if page.arrows and arrow is not None:  # one arrow of a scheme, whose sides Marvin takes to be the whole page
            page.arrows.append(ReactionArrow((_point(arrow, "1"), _point(arrow, "2"))))
        else:
            reactants, products, agents = map(structures, _ROLES)
            conditions = [text.words for text in page.texts if text.words != "+"]
            page.listed.append([Transition(reactants, products, agents, conditions, is_stated=True)])

    def _add_molecule(self, molecule: Element, name: str) -> None:
        """A contracted group is a molecule inside this one, and one atom here stands for it."""
        groups = {group.get("id"): group for group in molecule.iterfind("molecule") if _atoms(group)}
        attachments: dict[int, list[int]] = {}
        for fields in _atoms(molecule):
            reference = f"{name}.{fields['id']}"
            if (group := groups.get(fields.get("sgroupRef"))) is None:
                self._numbers[reference] = self._sketch.add(_atom(fields, reference in self._named_by_arrows))
                continue
            first = len(self._sketch.atoms) + 1
            self._add_molecule(group, name)
            ends = [self._numbers[f"{name}.{own}"] for own in _attachment_points(group)]
            self._numbers[reference] = host = ends[0]
            shift = _point(fields, "2") - self._sketch.atoms[host].point
            for number in range(first, len(self._sketch.atoms) + 1):
                self._sketch.atoms[number].point += shift
                self._sketch.atoms[number].host = 0 if number == host else host
            attachments[host] = ends
        for element in molecule.iterfind("bondArray/bond"):
            ends = [self._numbers[f"{name}.{own}"] for own in element.attrib["atomRefs2"].split()]
            start, end = (attachments[n].pop(0) if attachments.get(n) else n for n in ends)
            self._sketch.bonds.append(self._bond(element, start, end))

    def _bond(self, element: Element, start: int, end: int) -> SketchBond:
        if element.get("convention") == "cxn:coord":
            if self._sketch.atoms[start].element not in NON_METALS and self._sketch.atoms[end].element in NON_METALS:
                start, end = end, start  # the ligand gives the pair, whichever way the bond was drawn
            return SketchBond(start, end, Chem.BondType.DATIVE)
        kind = "HYDROGEN" if element.get("convention") == "cxn:hydrogen" else _KINDS.get(element.get("order", ""))
        bond = SketchBond(start, end, Chem.BondType.names[kind or "UNSPECIFIED"])
        if (stereo := element.find("bondStereo")) is not None:
            mark = stereo.get("conventionValue") or stereo.get("dictRef", "").removeprefix("cml:") or stereo.text or ""
            return replace(bond, style=_STYLES.get(mark.strip(), Chem.BondDir.NONE))
        return bond

    def _curl(self, flow: Element) -> PageCurl:
        source, target = (tuple(self._numbers[reference] for reference in _references(end)) for end in flow)
        start, end = (
            self._middle(site) if site else _point(end) for site, end in zip((source, target), flow, strict=True)
        )
        electrons = 1 if int(flow.get("headFlags", 0)) & _HALF_HEADS else 2
        if not {len(source), len(target)} <= {1, 2}:  # an end was left in free space
            return PageCurl(start, end, electrons)
        targets = _meanings(source, target, electrons)
        if len(target) == 1:
            targets.sort(key=self._length)
        elif len(source) == 2 and len(new := set(target) - set(source)) == 1 and set(target) not in self._bonded:
            targets.append((*(set(source) - set(target)), *new))  # Marvin picks an end of the bond for the chemist
        return PageCurl(start, end, electrons, tuple(Arrow(source, site, electrons) for site in targets))

    def _middle(self, site: Site) -> complex:
        return sum(self._sketch.atoms[number].point for number in site) / len(site)

    def _length(self, site: Site) -> float:
        return abs(self._sketch.atoms[site[0]].point - self._sketch.atoms[site[-1]].point)


def _meanings(source: Site, target: Site, electrons: int) -> list[Site]:
    """An arrow that points at another atom makes a bond to it, unless it hands over one electron."""
    if len(target) == 2 or target[0] in source:
        return [target]
    bonds: list[Site] = [(atom, *target) for atom in source]
    return [target, *bonds] if electrons == len(source) == 1 else bonds


def _references(end: Element) -> list[str]:
    return (end.get("atomRef") or end.get("atomRefs", "")).split()


def _point(fields: Element | dict[str, str], suffix: str = "") -> complex:
    return (
        complex(coordinate(fields.get(f"x{suffix}") or "0"), -coordinate(fields.get(f"y{suffix}") or "0"))
        / _BOND_LENGTH
    )


def _atoms(molecule: Element) -> list[dict[str, str]]:
    """Marvin writes an element for each atom, or else a list for each attribute, with `0` for none."""
    array = molecule.find("atomArray")
    if array is None or "atomID" not in array.attrib:
        return [atom.attrib for atom in molecule.iterfind("atomArray/atom")]
    lists = {"id" if name == "atomID" else name: values.split() for name, values in array.items()}
    return [
        {name: values[i] for name, values in lists.items() if values[i] not in ("0", "-")}
        for i in range(len(lists["id"]))
    ]


def _attachment_points(group: Element) -> list[str]:
    listed = [point.attrib["atom"] for point in group.iterfind("AttachmentPointArray/attachmentPoint")]
    atoms = _atoms(group)
    marked = [atom["id"] for atom in atoms if "attachmentPoint" in atom or "sgroupAttachmentPoint" in atom]
    return listed or marked or [atoms[0]["id"]]


def _atom(fields: dict[str, str], has_arrow: bool) -> Atom:
    symbol = fields.get("elementType", "C")
    atom = Atom(_point(fields, "2"), ELEMENTS.get(symbol, 0), int(fields.get("formalCharge", 0)))
    atom.isotope = int(fields.get("isotope", 0))
    atom.radicals = _RADICALS.get(fields.get("radical", "")[:4], 0)
    atom.hydrogens = int(fields["hydrogenCount"]) if "hydrogenCount" in fields else None
    atom.valence = int(fields["mrvValence"]) if "mrvValence" in fields else None
    if group := re.fullmatch(r"(and|or)(\d+)", fields.get("mrvStereoGroup", "")):
        atom.stereo_group = ("&" if group[1] == "and" else "o") + group[2]
    alias = fields.get("mrvAlias") or fields.get("mrvPseudo", "")
    if not atom.element:
        atom.label = alias or (f"R{fields['rgroupRef']}" if fields.get("rgroupRef", "0") != "0" else symbol)
    elif not has_arrow:  # where an arrow moves an atom's electrons, its alias is only its name
        atom.label = alias
    return atom
