"""The numbers that a mechanism's steps were given, which are text: `3`, `3a` or none."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import count, pairwise

_LEADING_NUMBER = re.compile(r"\D*(\d{1,9})")


def in_order(numbers: Sequence[str | None]) -> list[int]:
    """The positions, sorted by number. A step with none stays behind the one before it."""
    keys: list[list[tuple[int, str]]] = []
    for number in numbers:
        if number and _LEADING_NUMBER.match(number):
            keys.append([(int(digits), rest) for digits, rest in re.findall(r"(\d{1,9})(\D*)", number)])
        else:
            keys.append(keys[-1] if keys else [])
    return sorted(range(len(numbers)), key=keys.__getitem__)


def counted_from_one(steps: int) -> list[str | None]:
    return [str(number) for number in range(1, steps + 1)]


def repeated(numbers: Sequence[str | None]) -> list[int]:
    """The positions whose number an earlier step has."""
    seen: set[str | None] = set()
    positions = []
    for position, number in enumerate(numbers):
        if number and number in seen:
            positions.append(position)
        seen.add(number)
    return positions


def gaps(numbers: Sequence[str | None]) -> list[tuple[int, range]]:
    """Each position that follows numbers which no step has, with those numbers."""
    found = [_LEADING_NUMBER.match(number or "") for number in numbers]
    if not all(found):
        return []
    values = [0, *(int(match[1]) for match in found if match)]
    return [(position, range(a + 1, b)) for position, (a, b) in enumerate(pairwise(values)) if b > a + 1]


def numbered_names(name: str) -> Iterator[str]:
    """`Swern`, `Swern (2)` and so on."""
    yield name
    yield from (f"{name} ({number})" for number in count(2))


def unused_name(name: str, taken: Container[str]) -> str:
    return next(numbered for numbered in numbered_names(name) if numbered not in taken)
