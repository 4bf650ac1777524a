"""The frame round every picture on a page: a zoom, and links that download it.

Both are plain HTML, so they add no widget to a page and nothing to the time of a key press.
"""

from collections import OrderedDict
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ...curate.describe.identity import digest
from ...curate.draw.drawing import Drawing, converted
from ...curate.vocabulary import DrawingFormat

_REMEMBERED = 2000  # pictures, of about 10 kB each; far more than a group has on screen
_PICTURE_FORMATS = (DrawingFormat.SVG, DrawingFormat.PNG, DrawingFormat.PDF)
_EDITORS = {DrawingFormat.CDXML: "ChemDraw", DrawingFormat.MRV: "Marvin"}


class _Shown(NamedTuple):
    svg: str
    drawing: Drawing | None  # None for a picture of anything but steps


_shown: OrderedDict[str, _Shown] = OrderedDict()
_lock = Lock()


def framed(svg: str, drawing: Drawing | None = None, size: str = "") -> str:
    """HTML, without a blank line, so that Markdown leaves it alone."""
    key = digest(svg, *(drawing.steps if drawing else ()))
    with _lock:
        _shown[key] = _Shown(svg, drawing)
        _shown.move_to_end(key)
        if len(_shown) > _REMEMBERED:
            _shown.popitem(last=False)

    def links(title: str, style: str, names: dict[DrawingFormat, str]) -> str:
        anchors = (f"<a href='/drawings/{key}/{style}.{kind}' download>{name}</a>" for kind, name in names.items())
        return f"<span><b>{title}</b>{''.join(anchors)}</span>"

    pictures = {kind: kind.name for kind in _PICTURE_FORMATS}
    menu = links("As shown", "picture", pictures)
    if drawing:
        menu += links("Plain black", "plain", pictures) + links("Editable", "scheme", _EDITORS)
    zoom = "<details class='zoom'><summary aria-label='Zoom'></summary></details>"
    download = f"<details class='download'><summary aria-label='Download'></summary><nav>{menu}</nav></details>"
    return f"<div class='picture {size}'><div class='tools'>{zoom}{download}</div>{svg}</div>"


def _download(request: Request) -> Response:
    shown, kind = _shown.get(request.path_params["key"]), request.path_params["kind"]
    if not shown or kind not in (list(DrawingFormat) if shown.drawing else _PICTURE_FORMATS):
        return PlainTextResponse("This picture is no longer held: reload its page.", 404)
    style = request.path_params["style"]
    if shown.drawing and (style != "picture" or kind in _EDITORS):
        drawing = shown.drawing
        plain = replace(drawing, style=replace(drawing.style, plain=True), caption=replace(drawing.caption, notes={}))
        contents = plain.to_bytes(DrawingFormat(kind))
    else:
        contents = converted(shown.svg, DrawingFormat(kind))
    return Response(contents, media_type="application/octet-stream", headers={"Content-Disposition": "attachment"})


DOWNLOADS = Route("/drawings/{key}/{style}.{kind}", _download)
