"""Text in a picture. Its width is known without a font, since Arial, Helvetica and Liberation Sans share theirs."""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import digits
from unicodedata import normalize

FONTS = "Arial, Helvetica, Liberation Sans, sans-serif"
CAPITAL_HEIGHT = 0.72  # of the font size, as are the widths
_SCRIPT_SIZE = 0.7
_WIDTHS = {
    letter: width
    for letters, width in {
        "ijl'": 0.222,
        "Ift .,:;/!|[]": 0.278,
        "r()-": 0.333,
        "Jcksvxyz": 0.5,
        "Labdeghnopqu0123456789–": 0.556,
        "FTZ+=<>−": 0.611,
        "ABEKPSVXY&": 0.667,
        "CDHNRUw": 0.722,
        "GOQ": 0.778,
        "Mm": 0.833,
        "W%@": 0.944,
    }.items()
    for letter in letters
}
_FIRST_WIDE_LETTER = "\u2e80"  # where the East Asian scripts begin
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SUBSCRIPTS, _SUPERSCRIPTS = "₀₁₂₃₄₅₆₇₈₉", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_WIDTHS |= dict.fromkeys(_SUBSCRIPTS + _SUPERSCRIPTS, _WIDTHS["0"] * _SCRIPT_SIZE)
_SCRIPTS = re.compile(f"([{_SUBSCRIPTS}]+|[{_SUPERSCRIPTS}]+)")
_LOWERED = str.maketrans(digits, _SUBSCRIPTS)


def text_width(text: str, size: float) -> float:
    return size * sum(_WIDTHS.get(letter, 1 if letter >= _FIRST_WIDE_LETTER else 0.6) for letter in text)


def wrapped(text: str, size: float, width: float) -> Iterator[str]:
    """Lines of at most that width. A word that is wider is broken."""
    for paragraph in text.splitlines():
        line = ""
        for word in paragraph.split():
            if line and text_width(f"{line} {word}", size) > width:
                yield line
                line = ""
            spaced = f" {word}" if line else word
            for letter in spaced:
                if line and text_width(line + letter, size) > width:
                    yield line
                    line = ""
                line += letter
        yield line


def xml_safe(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def escaped(text: str) -> str:
    """All punctuation as character references, so that it stays text in HTML and in Markdown too."""
    return re.sub(r"[^A-Za-z0-9 ]", lambda match: f"&#{ord(match[0])};", xml_safe(text))


def markup(text: str, size: float) -> str:
    """Unicode's subscripts and superscripts are set as small characters, since few fonts have them."""
    spans, level = [], 0.0
    for part in filter(None, _SCRIPTS.split(text)):
        if _SCRIPTS.match(part):
            shift = size * (0.22 if part[0] in _SUBSCRIPTS else -0.35)
            small = escaped(normalize("NFKC", part))
            spans.append(f"<tspan dy='{shift - level:.1f}' font-size='{size * _SCRIPT_SIZE:.1f}'>{small}</tspan>")
            level = shift
        else:
            spans.append(f"<tspan dy='{-level:.1f}'>{escaped(part)}</tspan>" if level else escaped(part))
            level = 0
    return "".join(spans)


def superscript(number: int) -> str:
    return str(number).translate(str.maketrans(digits, _SUPERSCRIPTS[:10]))


@lru_cache(maxsize=1024)
def formula_width(formula: str, size: float) -> float:
    """In a formula, digits are subscripts."""
    return text_width(formula.translate(_LOWERED), size)


@lru_cache(maxsize=1024)
def formula_markup(formula: str, size: float) -> str:
    return markup(formula.translate(_LOWERED), size)
