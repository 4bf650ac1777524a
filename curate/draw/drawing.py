"""A step, a mechanism or a route, ready to be shown or saved."""

from dataclasses import dataclass, field
from math import sqrt
from os import PathLike
from pathlib import Path
from xml.etree import ElementTree

lazy import vl_convert

from ..errors import InvalidError
from ..formats.atomic import atomic_write
from ..formats.cdxml_writer import write_cdxml
from ..formats.mrv_writer import write_mrv
from ..steps.step import parse_reaction
from ..vocabulary import DrawingFormat
from ..wording import listed
from .options import Caption, Marks, Style
from .scheme import lay_out

_PRINT_DPI, _SCREEN_DPI, _POINTS_TO_AN_INCH = 300, 96, 72
_MOST_PIXELS = 50_000_000  # 200 MB while it is made; a longer scheme gets a coarser PNG
_WHITE_PAPER = "<rect width='100%' height='100%' fill='white'/>"


@dataclass(frozen=True)
class Drawing:
    steps: tuple[str, ...]
    style: Style = field(default_factory=Style)
    marks: Marks = field(default_factory=Marks)
    caption: Caption = field(default_factory=Caption)

    def svg(self) -> str:
        """Its ink is the colour of the text around it, and black in a file of its own."""
        return lay_out(list(map(parse_reaction, self.steps)), self.style, self.marks, self.caption).page.svg()

    _repr_svg_ = svg  # how a notebook shows it

    def to_bytes(self, kind: DrawingFormat) -> bytes:
        """ChemDraw and Marvin files are always plain and unabbreviated, and hold every spectator."""
        if kind is DrawingFormat.CDXML:
            return write_cdxml(list(map(parse_reaction, self.steps)), self.caption, self.style.max_width).encode()
        if kind is DrawingFormat.MRV:
            return write_mrv(list(map(parse_reaction, self.steps)), self.caption).encode()
        return converted(self.svg(), kind)

    def save(self, path: str | PathLike[str], overwrite: bool = False) -> None:
        """The name's ending sets the format."""
        contents = self.to_bytes(format_of(Path(path)))
        with atomic_write(Path(path), overwrite) as draft:
            draft.write_bytes(contents)


def format_of(path: Path) -> DrawingFormat:
    try:
        return DrawingFormat(path.suffix.lower().removeprefix("."))
    except ValueError:
        endings = listed(f".{kind}" for kind in DrawingFormat)
        raise InvalidError(f"The format of {path} is unclear. The endings of drawings are {endings}.") from None


def converted(svg: str, kind: DrawingFormat) -> bytes:
    """Any of the renderer's pictures as an SVG, PDF or PNG file."""
    if kind is DrawingFormat.SVG:
        return svg.encode()

    if kind is DrawingFormat.PDF:
        return vl_convert.svg_to_pdf(svg)
    size = ElementTree.fromstring(svg).attrib
    dpi = min(_PRINT_DPI, _SCREEN_DPI * sqrt(_MOST_PIXELS / (int(size["width"]) * int(size["height"]))))
    on_paper = svg.replace(">", f">{_WHITE_PAPER}", 1)
    return vl_convert.svg_to_png(on_paper, scale=_POINTS_TO_AN_INCH / _SCREEN_DPI, ppi=dpi)
