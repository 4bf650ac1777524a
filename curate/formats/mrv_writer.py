"""Steps as a Marvin file: a document for each, with a reaction and electron-flow arrows that name their atoms."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..draw.blocks import StraightArrow
from ..draw.editable import EditableAtom, Fragment, editable_scheme
from ..draw.layout import BOND
from ..draw.lettering import xml_safe
from ..draw.options import Caption
from ..draw.panel import Curl
from ..steps.step import Reaction

_ANGSTROMS = 1.54 / BOND  # to a pixel; Marvin's bonds are 1.54 Å long
_ONE_ROW = 10**6  # pixels; a Marvin reaction cannot wrap
_RADICALS = {1: "monovalent", 2: "divalent", 3: "trivalent"}
_WEDGES = {"wedge": "W", "hash": "H"}
_HALF_HEAD = "2"
_ARC_TO_BOND, _ARC_TO_ATOM = 140, 240  # degrees; onto an atom, an arrow has to curl right round


def write_mrv(steps: Sequence[Reaction], caption: Caption) -> str:
    root = Element("cml", xmlns="http://www.chemaxon.com", version="ChemAxon file format v6.0")
    about = {"mechanism": caption.title, "conditions": caption.conditions, "citation": caption.citation}
    for step in steps:
        _document(SubElement(root, "MDocument"), step, {name: text for name, text in about.items() if text})
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _document(document: Element, step: Reaction, properties: Mapping[str, str]) -> None:
    scheme = editable_scheme([step], _ONE_ROW)
    (drawn,) = scheme.steps
    reaction = SubElement(SubElement(document, "MChemicalStruct"), "reaction")
    tail = next(part.origin for part in scheme.page.parts if isinstance(part.item, StraightArrow))
    SubElement(reaction, "arrow", _place(tail, "1") | _place(tail + drawn.arrow.length, "2"), type="DEFAULT")
    if properties:
        listed = SubElement(reaction, "propertyList")
        for name, text in properties.items():
            SubElement(SubElement(listed, "property", dictRef=name, title=name), "scalar").text = xml_safe(text)

    names = {molecule: f"m{number}" for number, molecule in enumerate(scheme.fragments, 1)}
    roles = {"reactantList": drawn.reactants, "agentList": drawn.spectators, "productList": drawn.products}
    for role, molecules in roles.items():
        members = SubElement(reaction, role)
        for molecule in molecules:
            _molecule(SubElement(members, "molecule", molID=names[molecule]), scheme.fragments[molecule])
    references = {atom: f"{names[m]}.a{number}" for m in drawn.reactants for number, atom in enumerate(m.ids, 1)}
    for number, curl in enumerate(scheme.curls, 1):
        _flow(SubElement(document, "MEFlow", id=f"o{number}"), curl, references)


def _place(point: complex, suffix: str) -> dict[str, str]:
    return {f"x{suffix}": f"{point.real * _ANGSTROMS:.4f}", f"y{suffix}": f"{-point.imag * _ANGSTROMS:.4f}"}


def _molecule(molecule: Element, fragment: Fragment) -> None:
    atoms, bonds = SubElement(molecule, "atomArray"), SubElement(molecule, "bondArray")
    for number, atom in enumerate(fragment.atoms, 1):
        SubElement(atoms, "atom", {"id": f"a{number}"} | _atom(atom) | _place(atom.point, "2"))
    for number, (start, end, order, style) in enumerate(fragment.bonds, 1):
        kind = {"convention": "cxn:coord"} if style == "dative" else {"order": str(order)}
        bond = SubElement(bonds, "bond", {"id": f"b{number}", "atomRefs2": f"a{start + 1} a{end + 1}"} | kind)
        if style in _WEDGES:
            SubElement(bond, "bondStereo").text = _WEDGES[style]
        elif style == "crossed":
            SubElement(bond, "bondStereo", convention="MDL", conventionValue="3")


def _atom(atom: EditableAtom) -> dict[str, str]:
    if not atom.element:
        attributes = {"elementType": "R", "rgroupRef": str(atom.isotope)} if atom.isotope else {"elementType": "*"}
    else:
        attributes = {"elementType": atom.symbol}
        if atom.isotope:
            attributes["isotope"] = str(atom.isotope)
        if atom.valence is not None:
            attributes["mrvValence"] = str(atom.valence)
    if atom.charge:
        attributes["formalCharge"] = str(atom.charge)
    if atom.radicals in _RADICALS:
        attributes["radical"] = _RADICALS[atom.radicals]
    if atom.stereo_group:
        attributes["mrvStereoGroup"] = ("and" if atom.stereo_group[0] == "&" else "or") + atom.stereo_group[1:]
    return attributes


def _flow(flow: Element, curl: Curl, references: Mapping[int, str]) -> None:
    (source, target, electrons), (start, first, second, end) = curl
    clockwise = (((first + second) / 2 - start) / (end - start)).imag < 0
    arc = _ARC_TO_BOND if len(target) == 2 else _ARC_TO_ATOM
    flow.attrib |= {"arcAngle": str(arc if clockwise else -arc), "headLength": "0.5", "headWidth": "0.4"}
    flow.attrib |= {"headSkip": "0.25", "tailSkip": "0.25"}
    if electrons == 1:
        flow.set("headFlags", _HALF_HEAD)
    if len(source) == 1:
        SubElement(flow, "MEFlowBasePoint", atomRef=references[source[0]])
    else:
        SubElement(flow, "MAtomSetPoint", atomRefs=" ".join(references[atom] for atom in source))
    ends = sorted(target, key=lambda atom: atom not in source)
    SubElement(flow, "MAtomSetPoint", atomRefs=" ".join(references[atom] for atom in ends))
