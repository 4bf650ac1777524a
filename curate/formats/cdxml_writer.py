"""A mechanism as a ChemDraw page: one scheme of real structures, curves and arrows, all of which can be edited."""

from collections.abc import Iterable, Sequence
from itertools import count
from math import ceil
from xml.etree.ElementTree import Element, SubElement, tostring

from ..draw.blocks import Placed, Sign, StraightArrow, Text
from ..draw.editable import EditableAtom, Fragment, editable_scheme
from ..draw.labels import FONT_SIZE
from ..draw.layout import BOND
from ..draw.lettering import CAPITAL_HEIGHT, text_width, xml_safe
from ..draw.options import Caption
from ..draw.panel import Curl
from ..draw.space import Box
from ..steps.step import Reaction

_BOND_LENGTH = 30  # points, as in a new ChemDraw document
_POINTS = _BOND_LENGTH / BOND  # to a pixel
_SHEET = 540, 720  # the printed part of one page, in points
_SYMBOL_SIZE = 9  # pixels
_FONT = "3"  # its id in the font table
_FORMULA_FACE, _SUPERSCRIPT_FACE = "96", "64"  # a formula's digits are subscripts
_FACES = {"font-weight='bold'": "1", "font-style='italic'": "2"}
_BOND_STYLES = {
    "plain": {},
    "wedge": {"Display": "WedgeBegin"},
    "hash": {"Display": "WedgedHashBegin"},
    "dative": {"Order": "dative"},
    "crossed": {"Display": "Wavy"},
}
_FULL_HEADED_CURVE, _HALF_HEADED_CURVE = "8", "32"  # bits of CurveType
_RADICALS = {1: "Doublet", 2: "Singlet"}
_HEADER = """<?xml version="1.0" encoding="UTF-8" ?>
<!DOCTYPE CDXML SYSTEM "http://www.cambridgesoft.com/xml/cdxml.dtd" >
"""


def write_cdxml(steps: Sequence[Reaction], caption: Caption, max_width: int) -> str:
    """Each step also lists its reactants, products and spectators, so a reader need not guess them from the layout."""
    scheme = editable_scheme(steps, max_width, caption)
    writer = _Writer(xml_safe(caption.title), complex(scheme.page.width, scheme.page.height))
    fragments = {molecule: writer.fragment(fragment) for molecule, fragment in scheme.fragments.items()}
    for curl in scheme.curls:
        writer.curve(curl)
    arrows = {}
    for part in scheme.page.parts:
        if isinstance(part.item, StraightArrow):
            arrows[part.item] = writer.arrow(part.origin, part.origin + part.item.length)
        else:
            writer.lettering(part)
    listing = writer.add(writer.page, "scheme")
    for step in scheme.steps:
        roles = {"Reactants": step.reactants, "Products": step.products, "ObjectsAboveArrow": step.spectators}
        lists = {
            f"ReactionStep{role}": " ".join(map(fragments.__getitem__, held)) for role, held in roles.items() if held
        }
        writer.add(listing, "step", ReactionStepArrows=arrows[step.arrow], **lists)
    for element in writer.root.iter():
        if element.tag not in ("s", "t"):  # a line break there would be part of the text
            element.tail = "\n"
    return _HEADER + tostring(writer.root, encoding="unicode")


def _coordinates(points: Iterable[complex]) -> str:
    return " ".join(f"{point.real * _POINTS:.2f} {point.imag * _POINTS:.2f}" for point in points)


def _size(pixels: float) -> str:
    return f"{pixels * _POINTS:.1f}"


class _Writer:
    def __init__(self, name: str, extent: complex) -> None:
        self._ids = count(int(_FONT) + 1)
        settings = {"BondLength": str(_BOND_LENGTH), "BondSpacing": "17", "LineWidth": "1", "MarginWidth": "2"}
        fonts = {"LabelFont": _FONT, "LabelSize": _size(FONT_SIZE), "LabelFace": _FORMULA_FACE, "CaptionFont": _FONT}
        self.root = Element("CDXML", settings | fonts, CreationProgram="curlyarrow", Name=name)
        SubElement(SubElement(self.root, "fonttable"), "font", id=_FONT, charset="iso-8859-1", name="Arial")
        across, down = ceil(extent.real * _POINTS / _SHEET[0]), ceil(extent.imag * _POINTS / _SHEET[1])
        bounds = f"0 0 {across * _SHEET[0]} {down * _SHEET[1]}"
        self.page = self.add(self.root, "page", BoundingBox=bounds, WidthPages=str(across), HeightPages=str(down))

    def add(self, parent: Element, tag: str, **attributes: str) -> Element:
        return SubElement(parent, tag, {"id": str(next(self._ids))} | attributes)

    def fragment(self, fragment: Fragment) -> str:
        extent = Box.around([atom.point for atom in fragment.atoms]).grown(FONT_SIZE / 2)
        element = self.add(self.page, "fragment", BoundingBox=_coordinates(extent.corners))
        nodes = [self._node(element, atom, bool(fragment.bonds)) for atom in fragment.atoms]
        for start, end, order, style in fragment.bonds:
            self.add(element, "b", B=nodes[start], E=nodes[end], **{"Order": str(order)} | _BOND_STYLES[style])
        return element.attrib["id"]

    def _node(self, fragment: Element, atom: EditableAtom, bonded: bool) -> str:
        node = self.add(fragment, "n", p=_coordinates([atom.point]))
        if atom.element:
            label = atom.symbol + {0: "", 1: "H"}.get(atom.hydrogens, f"H{atom.hydrogens}")
            if atom.labelled or atom.charge or atom.radicals:
                node.attrib |= {"Element": str(atom.element), "NumHydrogens": str(atom.hydrogens)}
            if atom.isotope:
                node.set("Isotope", str(atom.isotope))
        else:
            label = f"R{atom.isotope or ''}"
            node.attrib |= {"NodeType": "GenericNickname", "GenericNickname": label, "NumHydrogens": "0"}
        if atom.charge:
            node.set("Charge", str(atom.charge))
        if atom.radicals in _RADICALS:
            node.set("Radical", _RADICALS[atom.radicals])
        if atom.stereo_group:
            kind = "And" if atom.stereo_group[0] == "&" else "Or"
            node.attrib |= {"EnhancedStereoType": kind, "EnhancedStereoGroupNum": atom.stereo_group[1:]}
        # Other programs take a carbon whose label holds a charge for a nickname.
        if atom.symbol == "C" and abs(atom.charge) == 1 and bonded:
            self._symbol(fragment, node, "Charge", "CirclePlus" if atom.charge > 0 else "CircleMinus", atom.charge_spot)
        elif atom.labelled or atom.charge:
            _label(node, atom, label)
        if atom.radicals == 1:
            self._symbol(fragment, node, "Radical", "Electron", atom.electron_spot)
        return node.attrib["id"]

    def _symbol(self, fragment: Element, node: Element, meaning: str, kind: str, centre: complex) -> None:
        size = _coordinates([centre, centre - _SYMBOL_SIZE])
        graphic = self.add(fragment, "graphic", BoundingBox=size, GraphicType="Symbol", SymbolType=kind)
        SubElement(graphic, "represent", attribute=meaning, object=node.attrib["id"])

    def curve(self, curl: Curl) -> None:
        start, first, second, end = curl.controls
        # Each end of a curve has a handle on either side of it.
        points = _coordinates([2 * start - first, start, first, second, end, 2 * end - second])
        if curl.arrow.electrons == 2:
            kind, head = _FULL_HEADED_CURVE, "Full"
        else:  # the barb is on the outside of the curve
            kind, head = _HALF_HEADED_CURVE, "HalfLeft" if ((end - second) / (end - start)).imag > 0 else "HalfRight"
        self.add(self.page, "curve", CurveType=kind, ArrowheadHead=head, ArrowheadType="Solid", CurvePoints=points)

    def arrow(self, tail: complex, head: complex) -> str:
        shape = {"ArrowheadHead": "Full", "ArrowheadType": "Solid", "FillType": "None"}
        size = {"HeadSize": "1000", "ArrowheadCenterSize": "875", "ArrowheadWidth": "250"}
        ends = {"Head3D": f"{_coordinates([head])} 0", "Tail3D": f"{_coordinates([tail])} 0"}
        bounds = _coordinates([tail - 4j, head + 4j])
        return self.add(self.page, "arrow", BoundingBox=bounds, **shape | size | ends).attrib["id"]

    def lettering(self, part: Placed) -> None:
        if isinstance(part.item, Sign):
            text = Text("+" if part.item.plus else "–", FONT_SIZE)
            self.lettering(Placed(text, part.origin + complex(-text_width(text.text, FONT_SIZE) / 2, FONT_SIZE / 3)))
        elif isinstance(part.item, Text):
            text = part.item
            corners = [part.origin - 1j * text.size * CAPITAL_HEIGHT, part.origin + text_width(text.text, text.size)]
            place = {"p": _coordinates([part.origin]), "BoundingBox": _coordinates(corners)}
            element = self.add(self.page, "t", InterpretChemically="no", **place)
            _run(element, xml_safe(text.text), _FACES.get(text.attributes, "0"), text.size)


def _label(node: Element, atom: EditableAtom, formula: str) -> None:
    """ChemDraw itself turns OH into HO where a label is aligned on the right."""
    side = "Right" if atom.hydrogens_on_left else "Left"
    edge = text_width(atom.symbol[0], FONT_SIZE) / 2 * (1 if atom.hydrogens_on_left else -1)
    corner = _coordinates([atom.point + complex(edge, FONT_SIZE * CAPITAL_HEIGHT / 2)])
    text = SubElement(node, "t", p=corner, LabelJustification=side, LabelAlignment=side)
    if atom.element and atom.isotope:
        _run(text, str(atom.isotope), _SUPERSCRIPT_FACE, FONT_SIZE)
    _run(text, formula + {1: "+", -1: "-"}.get(atom.charge, ""), _FORMULA_FACE, FONT_SIZE)
    if abs(atom.charge) > 1:
        _run(text, f"{abs(atom.charge)}{'+' if atom.charge > 0 else '-'}", _SUPERSCRIPT_FACE, FONT_SIZE)


def _run(text: Element, words: str, face: str, size: float) -> None:
    SubElement(text, "s", font=_FONT, size=_size(size), face=face).text = words
