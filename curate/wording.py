"""Numbers and lists in sentences."""

from collections.abc import Iterable, Mapping, Sequence

_MOST_NAMED = 8


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count) or "none"


def listed(words: Iterable[object]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    *first, last = map(str, words)
    return f"{', '.join(first)} and {last}" if first else last


def named(things: Sequence[object]) -> str:
    """The first few of a list that may be long, and how many more there are."""
    more = len(things) - _MOST_NAMED
    return listed([*things[:_MOST_NAMED], f"{more:,} more"] if more > 1 else things)
