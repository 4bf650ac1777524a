"""Small pieces of SVG. Ink is `currentColor`, so a picture follows the page's theme."""

STROKE = "fill='none' stroke='currentColor' stroke-width='1.4' stroke-linecap='round'"


def pair(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"


def dot(point: complex, radius: float, attributes: str = "") -> str:
    return f"<circle cx='{point.real:.1f}' cy='{point.imag:.1f}' r='{radius}' {attributes}/>"


def rectangle(centre: complex, half: complex, rounding: float, attributes: str) -> str:
    corner = centre - half
    size = f"width='{2 * half.real:.1f}' height='{2 * half.imag:.1f}' rx='{rounding:.1f}'"
    return f"<rect x='{corner.real:.1f}' y='{corner.imag:.1f}' {size} {attributes}/>"


def sign(centre: complex, arm: float, plus: bool, attributes: str = STROKE) -> str:
    upright = f"m{-arm},{-arm}v{2 * arm}" if plus else ""
    return f"<path d='M{pair(centre - arm)}h{2 * arm}{upright}' {attributes}/>"


def moved(svg: str, offset: complex) -> str:
    return f"<g transform='translate({pair(offset)})'>{svg}</g>"
