"""ChemDraw's binary files, as the CDXML elements that they stand for. RDKit reads their molecules but no arrow.

The numbers are those of the CDX specification. Only what the reader of pages uses is kept; each arrow is taken from
the older graphic that ChemDraw saves beside it.
"""

import struct
from collections.abc import Callable
from io import BytesIO
from xml.etree.ElementTree import Element, SubElement

SIGNATURE = b"VjCD0100"
_HEADER_LENGTH = 22
_IS_OBJECT, _LONG_LENGTH = 0x8000, 0xFFFF
_TAGS = dict(enumerate(("CDXML", "page", "group", "fragment", "n", "b", "t", "graphic", "curve"), _IS_OBJECT))
_TEXT, _UTF8_TEXT, _REPRESENTS = 0x0700, 0x0709, 0x000E
_STYLE_LENGTH = 10  # bytes for each run of a text


def _integer(data: bytes) -> str:
    return str(int.from_bytes(data, "little", signed=True))


def _ids(data: bytes) -> str:
    return " ".join(str(number) for (number,) in struct.iter_unpack("<I", data))


def _points(data: bytes) -> str:
    return " ".join(f"{x / 2**16} {y / 2**16}" for y, x in struct.iter_unpack("<ii", data))


def _text(data: bytes, encoding: str = "cp1252") -> str:
    return data[2 + _STYLE_LENGTH * int.from_bytes(data[:2], "little") :].decode(encoding, "replace")


def _named(names: str | dict[int, str]) -> Callable[[bytes], str]:
    table = dict(enumerate(names.split())) if isinstance(names, str) else names
    return lambda data: table.get(int.from_bytes(data, "little"), "Other")


_NODES = {0: "Unspecified", 1: "Element", 4: "Nickname", 5: "Fragment", 12: "ExternalConnectionPoint"}
_ORDERS = {1: "1", 2: "2", 4: "3", 0x80: "1.5", 0x1000: "dative", 0x2000: "ionic", 0x4000: "hydrogen"}
_ARROWS = {0: "NoHead", 1: "HalfHead", 4: "Resonance", 32: "RetroSynthetic"}
_DISPLAYS = (
    "Solid Dash Hash WedgedHashBegin WedgedHashEnd Bold WedgeBegin WedgeEnd Wavy HollowWedgeBegin HollowWedgeEnd"
)
_SYMBOLS = "LonePair Electron RadicalCation RadicalAnion CirclePlus CircleMinus Dagger DoubleDagger Plus Minus"
_ATTRIBUTES: dict[int, tuple[str, Callable[[bytes], str]]] = {
    0x0200: ("p", _points),
    0x0204: ("BoundingBox", _points),
    0x0400: ("NodeType", _named(_NODES)),
    0x0402: ("Element", _integer),
    0x0420: ("Isotope", _integer),
    0x0421: ("Charge", _integer),
    0x0422: ("Radical", _named("None Singlet Doublet Triplet")),
    0x042B: ("NumHydrogens", _integer),
    0x0430: ("Geometry", _named({7: "Tetrahedral"})),
    0x0431: ("BondOrdering", _ids),
    0x0446: ("EnhancedStereoType", _named("Unspecified None Absolute Or And")),
    0x0447: ("EnhancedStereoGroupNum", _integer),
    0x0505: ("ConnectionOrder", _ids),
    0x0600: ("Order", _named(_ORDERS)),
    0x0601: ("Display", _named(_DISPLAYS)),
    0x0604: ("B", _ids),
    0x0605: ("E", _ids),
    0x060A: ("BS", _named("U N E Z")),
    0x0A00: ("GraphicType", _named({1: "Line", 2: "Arc", 7: "Symbol"})),
    0x0A02: ("ArrowType", _named(_ARROWS)),
    0x0A07: ("SymbolType", _named(_SYMBOLS)),
    0x0A08: ("CurveType", _integer),
    0x0A21: ("AngularSize", lambda data: str(int(_integer(data)) / 10)),
    0x0A23: ("CurvePoints", lambda data: _points(data[2:])),
}


def read_cdx(data: bytes) -> Element:
    """Raises `ValueError` if the file is damaged."""
    stream, holder = BytesIO(data[_HEADER_LENGTH:]), Element("file")

    def number(size: int) -> int:
        if len(read := stream.read(size)) < size:
            raise ValueError("cut short")
        return int.from_bytes(read, "little")

    open_objects = [holder]
    while len(open_objects) > 1 or not len(holder):
        if not (tag := number(2)):
            open_objects.pop()
        elif tag & _IS_OBJECT:
            open_objects.append(SubElement(open_objects[-1], _TAGS.get(tag, "other"), id=str(number(4))))
        else:
            length = number(2)
            try:
                _set(open_objects[-1], tag, stream.read(number(4) if length == _LONG_LENGTH else length))
            except struct.error as error:
                raise ValueError from error
    return holder[0]


def _set(element: Element, tag: int, value: bytes) -> None:
    if tag in _ATTRIBUTES:
        name, read = _ATTRIBUTES[tag]
        element.set(name, read(value))
    elif tag == _UTF8_TEXT or (tag == _TEXT and element.find("s") is None):
        element[:] = [run := Element("s")]
        run.text = _text(value, "utf-8" if tag == _UTF8_TEXT else "cp1252")
    elif tag == _REPRESENTS:
        SubElement(element, "represent")
