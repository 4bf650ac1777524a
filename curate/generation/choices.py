"""Text with `{sites}`, and sampling the ways to fill them without listing them all."""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from math import prod

from ..errors import InvalidError
from ..molecules.tokens import tokenise

Lists = Mapping[str, Sequence[str]]

_SITE = re.compile(r"\{([A-Za-z_]+\d*)\}")


def sites_in(text: str, lists: Lists) -> dict[str, list[str]]:
    """Each site's substituents. `{alkyl2}` falls back on the list `alkyl`, and `@alkyl` in a list stands for it."""

    def members(name: str, depth: int = 0) -> list[str]:
        if not (entries := lists.get(name) or lists.get(name.rstrip("0123456789"))) or depth > 5:
            raise InvalidError(f"There is no list of substituents for '{name}': add one under `sites`.")
        found = (members(entry[1:], depth + 1) if entry.startswith("@") else [entry] for entry in entries)
        return list(dict.fromkeys(member for group in found for member in group))

    return {name: members(name) for name in _SITE.findall(text)}


def filled(text: str, choice: Mapping[str, str]) -> str:
    def substituent(site: re.Match[str]) -> str:
        """Its ring numbers must not close a ring of the text around it."""
        return "".join(f"%9{token}" if token.isdigit() else token for token in tokenise(choice[site[1]]))

    return _SITE.sub(substituent, text)


def shuffled_choices(sites: Lists, rng: random.Random) -> Iterator[dict[str, str]]:
    """Every combination once, by a Fisher–Yates shuffle that remembers only the places that it has touched."""
    moved: dict[int, int] = {}
    for left in range(prod(map(len, sites.values())), 0, -1):
        place = rng.randrange(left)
        number, moved[place] = moved.get(place, place), moved.get(left - 1, left - 1)
        choice = {}
        for name, members in sites.items():
            number, index = divmod(number, len(members))
            choice[name] = members[index]
        yield choice
