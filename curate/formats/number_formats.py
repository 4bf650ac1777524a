"""A spreadsheet's number as text: as the sheet shows it, but never rounded.

The format matters because it holds what was typed: `00042`, `59.1000`, or a CAS number that was taken for a date.
"""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
EPOCH_1900, EPOCH_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)
# Those that files name only by number (ECMA-376, 18.8.30). Dates that follow the computer's locale are given as ISO.
BUILT_IN = {1: "0", 2: "0.00", 3: "0", 4: "0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 14: "yyyy-mm-dd"}
BUILT_IN |= {15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm", 19: "h:mm:ss", 20: "h:mm", 21: "h:mm:ss"}
BUILT_IN |= {22: "yyyy-mm-dd h:mm", 39: "0.00", 40: "0.00", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss"}

_DIGITS = 15  # as many as a spreadsheet keeps
_TOKEN = re.compile(
    r'(?i)"[^"]*"|[\\_*].|\[[^\]]*\]|general|AM/PM|y+|m+|d+|h+|s+|[0#?]+(?:,[0#?]+)*(?:\.[0#?]*)?(?:E[+-]0+)?|.'
)
_DATE_PART = re.compile(r"(?i)y+|m+|d+|h+|s+|\[h+\]")


def shown_number(value: float, code: str, epoch: datetime = EPOCH_1900) -> str:
    general = f"{value:.{_DIGITS}g}"
    tokens = _tokens(code)
    if not tokens or not Decimal(general).is_finite():
        return general
    if any(map(_DATE_PART.fullmatch, tokens)):
        try:
            return _date(value, tokens, epoch)
        except OverflowError:
            return general
    number = Decimal(general).scaleb(2 * tokens.count("%"))
    places = [i for i, token in enumerate(tokens) if token[0] in "0#?" or token.lower() == "general"]
    pieces = [_literal(token) for token in tokens]
    if len(places) == 1:
        pieces[places[0]] = general if tokens[places[0]].isalpha() else _number(number, tokens[places[0]])
    elif places and value >= 0 and value.is_integer() and all(set(tokens[i]) <= set("0#") for i in places):
        digits = str(int(value))  # a mask such as 000-00-0, which is filled from the right
        for i in reversed(places):
            width = len(digits) if i == places[0] else len(tokens[i])
            pieces[i], digits = digits[-width:].zfill(tokens[i].count("0")), digits[:-width]
    else:
        return general
    return "".join(pieces).strip()


@lru_cache(maxsize=256)
def _tokens(code: str) -> tuple[str, ...]:
    """Of the section for positive numbers, which serves for all."""
    tokens = [] if code.lower() in ("general", "@") else _TOKEN.findall(code)
    return tuple(tokens[: tokens.index(";")] if ";" in tokens else tokens)


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency sign, then a locale
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*" or token in (",", "@") else token.removeprefix("\\").strip('"')


def _number(number: Decimal, mask: str) -> str:
    mantissa, _, exponent_mask = mask.upper().partition("E")
    whole_mask, _, decimal_mask = mantissa.partition(".")
    power = number.adjusted() if exponent_mask and number else 0
    whole, _, decimals = f"{abs(number).scaleb(-power).normalize():f}".partition(".")
    text = f"{whole.zfill(whole_mask.count('0'))}.{decimals.ljust(decimal_mask.count('0'), '0')}".rstrip(".")
    if exponent_mask:
        text += f"E{power:+0{len(exponent_mask)}d}"
    return f"-{text}" if number < 0 else text


def _date(days: float, tokens: tuple[str, ...], epoch: datetime) -> str:
    moment = epoch + timedelta(seconds=round(days * 24 * 3600))
    kinds = [token.strip("[]")[:1].lower() if _DATE_PART.fullmatch(token) else "" for token in tokens]
    pieces = []
    for i, (token, kind) in enumerate(zip(tokens, kinds, strict=True)):
        is_minute = kind == "m" and ("".join(kinds[:i]).endswith("h") or "".join(kinds[i + 1 :]).startswith("s"))
        if not kind:
            pieces.append("" if token.upper() == "AM/PM" else _literal(token))  # the hours run to 23
        elif token.startswith("["):
            pieces.append(str(int(days * 24)))
        elif kind == "y":
            pieces.append(str(moment.year)[-2 if len(token) <= 2 else -4 :])
        elif len(token) > 2:
            name = MONTHS[moment.month - 1] if kind == "m" else f"{moment:%A}"
            pieces.append(name[:3] if len(token) == 3 else name)
        else:
            parts = {"m": moment.minute if is_minute else moment.month, "d": moment.day, "h": moment.hour}
            pieces.append(str(parts.get(kind, moment.second)).zfill(len(token)))
    return "".join(pieces).strip()
