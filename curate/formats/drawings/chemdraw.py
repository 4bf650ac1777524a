"""ChemDraw pages, on which an arrow of any kind is only geometry."""

import re
from cmath import exp
from collections.abc import Iterator
from itertools import pairwise
from math import radians
from statistics import median
from xml.etree.ElementTree import Element

from rdkit import Chem

from ...molecules.electrons import NON_METALS
from .page import CURL_REACH, Bounds, Page, PageCurl, PageMolecule, PageText, ReactionArrow, Transition, coordinate
from .sketch import HASH, WAVY, WEDGE, Atom, Sketch, SketchBond

_KINDS = {"1": "SINGLE", "2": "DOUBLE", "3": "TRIPLE", "1.5": "AROMATIC", "dative": "DATIVE", "hydrogen": "HYDROGEN"}
_STYLES = {"Wedge": WEDGE, "WedgedHash": HASH, "HollowWedge": WEDGE, "Wavy": WAVY}
_DONORS = {7, 8, 15, 16}  # whose dashed bond to a metal is a coordinate one
_RADICALS = {"Doublet": 1, "Singlet": 2, "Triplet": 2}
_CHARGES = {"Plus": 1, "CirclePlus": 1, "RadicalCation": 1, "Minus": -1, "CircleMinus": -1, "RadicalAnion": -1}
_SYMBOL_REACH = 0.8  # bond lengths from its atom
_LONGEST_CURL = 2.5  # bond lengths; a longer curve is one only if it starts and ends at structures
# An old curve has only these bits: a head at its end, at its start, and half a head at either.
_HEAD, _TAIL, _HALF_HEAD, _HALF_TAIL = 8, 16, 32, 64


def chemdraw_pages(root: Element) -> Iterator[Page]:
    for page in root.iter("page"):
        yield _Sheet(root, page).page()


def _drawn(parent: Element, tag: str) -> Iterator[Element]:
    """The objects that can be seen, and so none inside a label."""
    for child in parent:
        if child.tag == tag:
            yield child
        if child.tag in ("group", "fragment") or (child.tag != "n" and len(child) and child.tag != tag):
            yield from _drawn(child, tag)


def _words(text: Element | None) -> str:
    runs = [] if text is None else text.iter("s")
    return "".join(run.text or "" for run in runs).replace("\r", "\n").strip()


def _is_only_text(node: Element) -> bool:
    """Of a label with no bonds. ChemDraw makes atoms of anything: uranium of DBU, and boron of the name of ring B."""
    if re.fullmatch(r"[A-Z]|[IVX]+", _words(node.find("t"))) and not {"Charge", "Radical"} & set(node.attrib):
        return True
    return node.get("NodeType", "Element") != "Element"


def _with_charge(text: PageText, node: Element) -> PageText:
    """One that is drawn as a symbol beside the label."""
    sign = {"1": "+", "-1": "-"}.get(node.get("Charge", ""), "")
    return text if re.search("[-+−–]", text.words) else text._replace(words=text.words + sign)


class _Sheet:
    def __init__(self, root: Element, sheet: Element) -> None:
        self._root, self._sheet = root, sheet
        self._sketch = Sketch()
        self._numbers: dict[str, int] = {}  # by a node's id
        self._attachments: dict[tuple[str, str], int] = {}  # by a label's id and a bond's, the atom that has the bond
        self._formulas: dict[int, PageText] = {}  # by an atom, the free-standing label that it is in
        self._loose: list[PageText] = []
        self._scale = 1.0
        places = {node.get("id"): self._point(node, "p") for node in _drawn(sheet, "n") if "p" in node.attrib}
        ends = [(bond.get("B"), bond.get("E")) for bond in _drawn(sheet, "b")]
        lengths = [abs(places[a] - places[b]) for a, b in ends if a in places and b in places]
        self._scale = (median(lengths) if lengths else 0) or coordinate(root.get("BondLength", "30")) or 1

    def page(self) -> Page:
        self._add_atoms(list(_drawn(self._sheet, "n")), list(_drawn(self._sheet, "b")))
        for symbol in _drawn(self._sheet, "graphic"):
            if symbol.get("GraphicType") == "Symbol" and symbol.find("represent") is None:
                self._add_symbol(symbol)
        page = Page(self._sketch.structures())
        for number, text in self._formulas.items():
            for structure in page.holding([number]):
                structure.text, structure.box = text
        page.texts = self._loose + [self._text(text) for text in _drawn(self._sheet, "t") if _words(text)]
        for arrow in sorted(_drawn(self._sheet, "arrow"), key=lambda arrow: "AngularSize" in arrow.attrib):
            self._add_arrow(page, arrow)
        for graphic in _drawn(self._sheet, "graphic"):
            if graphic.get("GraphicType") in ("Line", "Arc") and not graphic.get("SupersededBy"):
                self._add_old_arrow(page, graphic)
        for curve in _drawn(self._sheet, "curve"):
            self._add_curve(page, curve)
        # ChemDraw's own lists of each step's molecules are guesses that it makes on saving; ours are exact.
        if self._root.get("CreationProgram") == "curlyarrow":
            page.listed = [[self._listed(page, step) for step in scheme] for scheme in self._sheet.iter("scheme")]
        name = self._root.get("Name", "")
        if name and not name.lower().endswith((".cdx", ".cdxml", ".cds", ".ctp")):  # usually the file's own
            page.about["mechanism"] = name
        return page

    def _points(self, element: Element, name: str) -> list[complex]:
        values = [coordinate(value) / self._scale for value in element.attrib[name].split()]
        return [complex(x, y) for x, y in zip(values[::2], values[1::2], strict=False)]

    def _point(self, element: Element, name: str) -> complex:
        return self._points(element, name)[0]

    def _text(self, text: Element) -> PageText:
        return PageText(
            _words(text), Bounds.around(self._points(text, "BoundingBox" if "BoundingBox" in text.attrib else "p"))
        )

    def _add_atoms(self, nodes: list[Element], bonds: list[Element], is_hidden: bool = False) -> None:
        own_bonds: dict[str, dict[str, str]] = {node.attrib["id"]: {} for node in nodes}  # to the node at the far end
        for bond in bonds:
            for near, far in ("BE", "EB"):
                own_bonds.get(bond.attrib[near], {})[bond.get("id", bond.attrib[far])] = bond.attrib[far]
        for node in nodes:
            name, inner = node.attrib["id"], node.find("fragment")
            text = node.find("t")
            is_free = not own_bonds[name] and not is_hidden and text is not None
            if is_free and text is not None and _is_only_text(node):
                self._loose.append(_with_charge(self._text(text), node))
                continue
            if inner is not None and inner.find("n") is not None:
                self._add_label(node, inner, list(own_bonds[name]))
            else:
                self._numbers[name] = self._sketch.add(self._atom(node))
            if is_free and text is not None:
                self._formulas[self._numbers[name]] = _with_charge(self._text(text), node)
        for bond in bonds:
            if bond.attrib["B"] in self._numbers and bond.attrib["E"] in self._numbers and bond.get("Order") != "ionic":
                self._sketch.bonds.append(self._bond(bond, is_hidden))
        for node in nodes:
            if node.get("Geometry") == "Tetrahedral" and node.find("fragment") is None:
                far_ends = own_bonds[node.attrib["id"]]
                self._sketch.atoms[self._numbers[node.attrib["id"]]].clockwise = [
                    self._end(far_ends[bond], bond) if bond in far_ends else 0
                    for bond in node.get("BondOrdering", "").split()
                ]

    def _end(self, node: str, bond: str) -> int:
        return self._attachments.get((node, bond)) or self._numbers.get(node, 0)

    def _add_label(self, node: Element, inner: Element, bonds: list[str]) -> None:
        """A nickname or formula holds its own atoms, and a placeholder for each bond that leads out."""
        outlets = [n.attrib["id"] for n in inner.iterfind("n") if n.get("NodeType") == "ExternalConnectionPoint"]
        outlets = [name for name in inner.get("ConnectionOrder", "").split() if name in outlets] or outlets
        bonds = [name for name in node.get("BondOrdering", "").split() if name in bonds] or bonds
        used = outlets[: len(bonds)]  # any other stays, as a generic group
        first = len(self._sketch.atoms) + 1
        self._add_atoms([n for n in inner.iterfind("n") if n.get("id") not in used], inner.findall("b"), is_hidden=True)
        inwards = {
            b.attrib[near]: (b.attrib[far], b.get("id", "")) for b in inner.iterfind("b") for near, far in ("BE", "EB")
        }
        ends = [self._end(*inwards[outlet]) for outlet in used if outlet in inwards]
        self._attachments |= {(node.attrib["id"], bond): end for bond, end in zip(bonds, ends, strict=False)}
        self._numbers[node.attrib["id"]] = host = ends[0] if ends else first
        shift = (self._point(node, "p") if "p" in node.attrib else 0) - self._sketch.atoms[host].point
        for number in range(first, len(self._sketch.atoms) + 1):
            self._sketch.atoms[number].point += shift
            self._sketch.atoms[number].host = 0 if number == host else host

    def _atom(self, node: Element) -> Atom:
        atom = Atom(self._point(node, "p") if "p" in node.attrib else 0, int(node.get("Element", 6)))
        atom.charge, atom.isotope = int(node.get("Charge", 0)), int(node.get("Isotope", 0))
        atom.radicals = _RADICALS.get(node.get("Radical", ""), 0)
        atom.hydrogens = int(node.attrib["NumHydrogens"]) if "NumHydrogens" in node.attrib else None
        if kind := {"And": "&", "Or": "o"}.get(node.get("EnhancedStereoType", "")):
            atom.stereo_group = kind + node.get("EnhancedStereoGroupNum", "1")
        # A dot is the middle carbon of an allene.
        if node.get("NodeType", "Element") != "Element" and _words(node.find("t")) not in (".", "•", "·"):
            atom.element, atom.label = 0, _words(node.find("t")) or node.get("GenericNickname", "*")
        return atom

    def _bond(self, element: Element, is_hidden: bool) -> SketchBond:
        start, end = (
            self._end(element.attrib[name], element.get("id", element.attrib[far])) for name, far in ("BE", "EB")
        )
        kind = Chem.BondType.names[_KINDS.get(element.get("Order", "1"), "UNSPECIFIED")]
        display = element.get("Display", "")
        elements = [self._sketch.atoms[number].element for number in (start, end)]
        if display == "Dash" and _DONORS.intersection(elements) and not NON_METALS.issuperset(elements):
            return SketchBond(*((start, end) if elements[0] in _DONORS else (end, start)), Chem.BondType.DATIVE)
        if display.endswith("End"):
            start, end = end, start
        style = _STYLES.get(display.removesuffix("Begin").removesuffix("End"), Chem.BondDir.NONE)
        if is_hidden and kind == Chem.BondType.DOUBLE and element.get("BS") not in ("E", "Z"):
            style = WAVY  # the label gives it no geometry
        return SketchBond(start, end, kind, style)

    def _add_symbol(self, symbol: Element) -> None:
        """A charge or an electron that ChemDraw has not tied to its atom, or a plus sign between molecules."""
        kind, point = symbol.get("SymbolType", ""), self._point(symbol, "BoundingBox")
        near = [a for a in self._sketch.atoms.values() if not a.host and abs(a.point - point) < _SYMBOL_REACH]
        if atom := min(near, key=lambda atom: abs(atom.point - point), default=None):
            atom.charge = atom.charge or _CHARGES.get(kind, 0)
            if kind in ("Electron", "RadicalCation", "RadicalAnion"):
                atom.radicals += 1
        elif kind == "Plus":
            self._loose.append(PageText("+", Bounds(point, point)))

    def _add_arrow(self, page: Page, arrow: Element) -> None:
        if arrow.get("NoGo", "None") not in ("None", "Unspecified") or "Head3D" not in arrow.attrib:  # crossed out
            return
        tail, head = self._point(arrow, "Tail3D"), self._point(arrow, "Head3D")
        points: tuple[complex, ...] = (tail, head)
        if angle := coordinate(arrow.get("AngularSize", "0")):
            points = _arc(tail, head, angle)
        heads = [arrow.get(name, "None") for name in ("ArrowheadHead", "ArrowheadTail")]
        if arrow.get("ArrowheadType") == "Angle" and arrow.get("ArrowShaftSpacing"):  # retrosynthetic
            points = points[::-1]
        _add_line(page, points, heads[0], heads[1], is_curved=bool(angle))

    def _add_old_arrow(self, page: Page, graphic: Element) -> None:
        """As old files and other programs have it. The box is a line's head and tail, or an arc's head and centre."""
        head, other = self._points(graphic, "BoundingBox")
        points: tuple[complex, ...] = (other, head)
        if is_arc := graphic.get("GraphicType") == "Arc":
            angle = coordinate(graphic.get("AngularSize", "180"))
            points = _arc(other + (head - other) * exp(1j * radians(angle)), head, angle)
        kind = graphic.get("ArrowType", "NoHead")
        ends = {"NoHead": ("None", "None"), "Resonance": ("Full", "Full"), "HalfHead": ("Half", "None")}
        _add_line(page, points[::-1] if kind == "RetroSynthetic" else points, *ends.get(kind, ("Full", "None")), is_arc)

    def _add_curve(self, page: Page, curve: Element) -> None:
        bits = int(curve.get("CurveType", 0))
        head = curve.get("ArrowheadHead") or ("Half" if bits & _HALF_HEAD else "Full" if bits & _HEAD else "None")
        tail = curve.get("ArrowheadTail") or ("Half" if bits & _HALF_TAIL else "Full" if bits & _TAIL else "None")
        points = self._points(curve, "CurvePoints")[1:-1]  # each end has a spare handle
        if len(points) >= 4 and curve.get("Closed") != "yes":
            _add_line(page, _flattened(points), head, tail, is_curved=True)

    def _listed(self, page: Page, step: Element) -> Transition:
        fragments = {fragment.get("id"): fragment for fragment in _drawn(self._sheet, "fragment")}

        def structures(role: str) -> list[PageMolecule]:
            members = (fragments[name] for name in step.get(f"ReactionStep{role}", "").split() if name in fragments)
            return page.holding(
                self._numbers.get(n.attrib["id"], 0) for member in members for n in member.iterfind("n")
            )

        reactants, products, agents = map(structures, ("Reactants", "Products", "ObjectsAboveArrow"))
        return Transition(reactants, products, agents, is_stated=True)


def _arc(tail: complex, head: complex, degrees: float) -> tuple[complex, ...]:
    """The tail lies that many degrees clockwise of the head, as the page is seen."""
    turn, pieces = exp(1j * radians(degrees)), 8
    if abs(turn - 1) < 1e-6:
        return tail, head
    centre = (tail - head * turn) / (1 - turn)
    return tuple(centre + (tail - centre) * exp(-1j * radians(degrees) * i / pieces) for i in range(pieces + 1))


def _flattened(controls: list[complex]) -> tuple[complex, ...]:
    """Points along cubic Bézier segments."""
    points = [controls[0]]
    for i in range(0, len(controls) - 3, 3):
        a, b, c, d = controls[i : i + 4]
        points += [(1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d for t in (0.25, 0.5, 0.75, 1)]
    return (points[0], *(after for before, after in pairwise(points) if after != before))


def _add_line(page: Page, points: tuple[complex, ...], head: str, tail: str, is_curved: bool) -> None:
    has_head, has_tail = (end not in ("None", "Unspecified") for end in (head, tail))
    if has_tail and not has_head:
        points, head, has_head, has_tail = points[::-1], tail, True, False
    if len(points) < 2 or points[0] == points[1]:
        return
    if not has_head:
        page.lines.append(points)
    elif not is_curved:
        page.arrows.append(ReactionArrow(points, is_resonance=head == tail == "Full"))
    elif not has_tail:  # with two heads it points something out
        if _is_curl(page, points[0], points[-1]):
            page.curls.append(PageCurl(points[0], points[-1], 1 if head.startswith("Half") else 2))
        else:
            page.arrows.append(ReactionArrow(points))


def _shafts(page: Page) -> Iterator[complex]:
    for line in [*page.arrows, *map(ReactionArrow, page.lines)]:
        yield from (piece.centre for piece in line.boxes)


def _is_curl(page: Page, start: complex, end: complex) -> bool:
    """Otherwise it is part of a cycle, or shows something joining or leaving."""

    def distance(point: complex) -> float:
        typed = (text.box.distance(point) for text in page.texts)
        return min((*(structure.distance(point) for structure in page.structures), *typed), default=_LONGEST_CURL)

    if abs(end - start) <= _LONGEST_CURL:
        reach = distance(start)
        is_branch = any(abs(start - point) < reach / 2 for point in _shafts(page))
        return reach <= CURL_REACH and not is_branch
    return max(distance(start), distance(end)) <= CURL_REACH / 2
