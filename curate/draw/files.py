"""A step, a mechanism or a route as a file."""

from collections.abc import Sequence
from math import sqrt

from ..formats.cdxml_writer import write_cdxml
from ..formats.mrv_writer import write_mrv
from ..steps.step import Reaction
from ..vocabulary import DrawingFormat
from .options import Caption, Marks, Style
from .scheme import lay_out

_PRINT_DPI, _SCREEN_DPI = 300, 96
_MOST_PIXELS = 50_000_000  # 200 MB while it is made; a longer scheme gets a coarser PNG


def drawing_file(steps: Sequence[Reaction], kind: DrawingFormat, style: Style, marks: Marks, caption: Caption) -> bytes:
    """ChemDraw and Marvin files are always plain and unabbreviated, and hold every spectator."""
    if kind is DrawingFormat.CDXML:
        return write_cdxml(steps, caption, style.max_width).encode()
    if kind is DrawingFormat.MRV:
        return write_mrv(steps, caption).encode()
    page = lay_out(steps, style, marks, caption).page
    if kind is DrawingFormat.SVG:
        return page.svg().encode()

    import vl_convert  # resvg and svg2pdf, with Liberation Sans built in; slow to load

    if kind is DrawingFormat.PDF:
        return vl_convert.svg_to_pdf(page.svg())
    zoom = min(_PRINT_DPI / _SCREEN_DPI, sqrt(_MOST_PIXELS / (page.width * page.height)))
    # It multiplies the scale by ppi / 72.
    return vl_convert.svg_to_png(page.svg(background="white"), scale=72 / _SCREEN_DPI, ppi=zoom * _SCREEN_DPI)
