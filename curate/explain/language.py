"""Reading mechanism templates. `docs/explaining.md` describes the language."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.resources import files
from itertools import count, pairwise
from typing import Any, NamedTuple

from ..errors import InvalidError

# Each verb, and how many labels it takes.
VERBS = {
    **dict.fromkeys(("acidic", "dry", "light", "workup"), 0),
    **dict.fromkeys(("activate", "deprotonate", "basify", "protonate", "acidify", "neutralise"), 1),
    **dict.fromkeys(("shift", "relay", "opens"), 2),
    "tautomerise": 3,
}
BASE, ACID = "B", "A"  # in a path: the best one in the flask

_CLASS = re.compile(r"<(\w+)>")
_REAGENT = re.compile(r"@(\w+)(\??)(?::(\d+))?")
_MAP = re.compile(r":(\d+)\]")
_LABEL = re.compile(r"[a-z0-9_]+")
_PATH = re.compile(r"~?(?:H?\d+|H?A|B)(?:[-+~](?:H?\d+|H?A|B))*~?|\d+>(?:\d+|A)")
_LABELS_PER_SEQUENCE = 100


class Participant(NamedTuple):
    """A molecule that a template needs."""

    patterns: tuple[str, ...]  # SMARTS, any of which will do
    offset: int = 0  # added to their map numbers to give the template's labels
    reagent: str = ""  # the name of its class; a reagent is a molecule of its own, and is matched in one way only
    implied: str = ""  # the SMILES to add if the flask has none
    at_workup: bool = False


class Instruction(NamedTuple):
    """A verb and its labels, or `pairs` or `radical` and the paths of one step."""

    verb: str
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Variant:
    """A template with one choice made at each sequence that has alternatives."""

    template: str
    family: str
    choices: tuple[str, ...] = ()
    participants: tuple[Participant, ...] = ()
    instructions: tuple[Instruction, ...] = ()
    unless: tuple[str, ...] = ()  # SMARTS that no molecule in the flask may have

    @property
    def name(self) -> str:
        return f"{self.template} ({', '.join(dict.fromkeys(self.choices))})" if self.choices else self.template

    @cached_property
    def required(self) -> list[tuple[str, ...]]:
        """The patterns of what may not be added. Reagents come first, as many templates share theirs and fail there."""
        needed = [participant for participant in self.participants if not participant.implied]
        return [participant.patterns for participant in sorted(needed, key=lambda participant: not participant.reagent)]

    @cached_property
    def verbs(self) -> set[str]:
        return {instruction.verb for instruction in self.instructions}

    @cached_property
    def bond_changes(self) -> tuple[tuple[int, int, int], ...]:
        """Pairs of labels, and the net change in the order of their bond."""
        net: Counter[tuple[int, ...]] = Counter()
        paths = [path for step in self.instructions if step.verb not in VERBS for path in step.arguments]
        paths += ["{}+{}-{}".format(*step.arguments) for step in self.instructions if step.verb == "tautomerise"]
        paths += ["{}-{}".format(*step.arguments) for step in self.instructions if step.verb == "opens"]
        for path in paths:
            parts = re.split(r"([-+~])", path)
            for (a, b), sign in zip(pairwise(parts[::2]), parts[1::2], strict=True):
                if a.isdigit() and b.isdigit() and sign != "~":
                    net[tuple(sorted((int(a), int(b))))] += 1 if sign == "+" else -1
        return tuple((a, b, change) for (a, b), change in net.items() if change)

    @cached_property
    def labels_ahead(self) -> list[set[int]]:
        """For each instruction, the labels that later ones still need."""
        ahead = [set[int]()]
        for instruction in self.instructions[:0:-1]:
            used = re.findall(r"\d+", " ".join(instruction.arguments)) if instruction.verb != "neutralise" else []
            ahead.append(ahead[-1] | set(map(int, used)))
        return ahead[::-1]


@dataclass(frozen=True)
class MechanismTemplate:
    name: str
    family: str
    variants: tuple[Variant, ...]
    examples: tuple[str, ...]  # `flask>>product`, with `{sites}`


class Vocabulary:
    """What templates share: classes of atom, classes of reagent, and sequences of steps."""

    def __init__(self, tables: Mapping[str, Any]) -> None:
        self._atoms: dict[str, list[str]] = tables["atoms"]
        self._reagents: dict[str, dict[str, Any]] = tables["reagents"]
        self._sequences = {head.split()[0]: (head.split()[1:], body) for head, body in tables["sequences"].items()}
        self.rivals: list[list[str]] = [text.split() for text in tables["rivals"].values()]
        self._participants: dict[str, Participant] = {}

    def template(self, name: str, family: str, table: Mapping[str, Any]) -> MechanismTemplate:
        try:
            statements = [f"take {table['needs']}", *_statements(table["steps"])]
            variants = tuple(self._expanded(Variant(name, family), statements, count(1)))
        except InvalidError as error:
            raise InvalidError(f"In the template '{name}': {error}") from None
        examples = table["example"]
        return MechanismTemplate(name, family, variants, tuple(examples.split()))

    def _expanded(self, variant: Variant, statements: list[str], calls: Iterator[int]) -> Iterator[Variant]:
        for place, statement in enumerate(statements):
            word, *arguments = statement.split()
            if word in self._sequences:
                parameters, body = self._sequences[word]
                if len(parameters) != len(arguments):
                    raise InvalidError(f"'{statement}' should have {len(parameters)} labels.")
                given, base = dict(zip(parameters, arguments, strict=True)), _LABELS_PER_SEQUENCE * next(calls)
                alternatives = body if isinstance(body, dict) else {"": body}
                made = [choice for choice in alternatives if choice in variant.choices]  # it holds for every use
                for choice in made or alternatives:
                    text = alternatives[choice]
                    chosen = replace(variant, choices=(*variant.choices, choice)) if choice else variant
                    inner = [self._relabelled(inner, given, base) for inner in _statements(text)]
                    yield from self._expanded(chosen, inner + statements[place + 1 :], calls)
                return
            if word == "call":  # `call 9 3`: from here on, the label 9 means the atom 3
                rest = [_renamed(later, *arguments) for later in statements[place + 1 :]]
                yield from self._expanded(variant, rest, calls)
                return
            variant = self._extended(variant, word, arguments)
        yield variant

    def _extended(self, variant: Variant, word: str, arguments: list[str]) -> Variant:
        if word == "take":
            taken = (self._participant(text)._replace(at_workup="workup" in variant.verbs) for text in arguments)
            return replace(variant, participants=(*variant.participants, *taken))
        if word == "unless":
            barred = (pattern for text in arguments for pattern in self._participant(text).patterns)
            return replace(variant, unless=(*variant.unless, *barred))
        if word in VERBS:
            if len(arguments) != VERBS[word] or not all(map(str.isdigit, arguments)):
                raise InvalidError(f"'{word}' takes {VERBS[word]} labels, not '{' '.join(arguments)}'.")
        elif word != "radical":
            word, arguments = "pairs", [word, *arguments]
        if word not in VERBS and (wrong := [path for path in arguments if not _PATH.fullmatch(path)]):
            raise InvalidError(f"'{wrong[0]}' is not a verb, a sequence or a path such as 4+1-2.")
        return replace(variant, instructions=(*variant.instructions, Instruction(word, tuple(arguments))))

    def _participant(self, text: str) -> Participant:
        if text not in self._participants:
            if not (named := _REAGENT.fullmatch(text)):
                # Labels count from 1 in the pattern, so that a sequence's patterns are matched once for all its uses.
                offset = min(map(int, _MAP.findall(text)), default=1) - 1
                pattern = _MAP.sub(lambda found: f":{int(found[1]) - offset}]", text)
                self._participants[text] = Participant((self._smarts(pattern),), offset)
            elif reagent := self._reagents.get(named[1]):
                patterns = tuple(self._patterns(reagent["is"]))
                if not named[3]:
                    patterns = tuple(_MAP.sub("]", pattern) for pattern in patterns)
                implied = reagent["usually"] if named[2] else ""
                self._participants[text] = Participant(patterns, int(named[3] or 1) - 1, named[1], implied)
            else:
                raise InvalidError(f"There is no class of reagent called '{named[1]}'.")
        return self._participants[text]

    def _patterns(self, text: str) -> Iterator[str]:
        for entry in text.split():
            if entry.startswith("@"):
                yield from self._patterns(self._reagents[entry[1:]]["is"])
            else:
                yield self._smarts(entry)

    def _smarts(self, pattern: str) -> str:
        def members(name: re.Match[str]) -> str:
            if name[1] not in self._atoms:
                raise InvalidError(f"There is no class of atom called '{name[1]}'.")
            return "$([" + ",".join(f"$({self._smarts(member)})" for member in self._atoms[name[1]]) + "])"

        return _CLASS.sub(members, pattern)

    def _relabelled(self, statement: str, given: Mapping[str, str], base: int) -> str:
        """A sequence's statement with the caller's labels for its parameters, and its own moved out of the way."""

        def label(found: re.Match[str]) -> str:
            return str(int(found[0]) + base) if found[0].isdigit() else given.get(found[0], found[0])

        if statement.startswith(("take ", "unless ")):
            return re.sub(r"(?<=:)\d+(?=\]|\s|$)", label, statement)
        return _LABEL.sub(label, statement)


def _statements(text: str) -> list[str]:
    """Semicolons inside SMARTS have no space after them."""
    return [statement.strip() for statement in re.split(r";\s|\n", text) if statement.strip()]


def _renamed(statement: str, old: str, new: str) -> str:
    return statement if statement.startswith(("take ", "unless ")) else re.sub(rf"(?<!\d){old}(?!\d)", new, statement)


@cache
def vocabulary() -> Vocabulary:
    texts = (files(__package__).joinpath(name).read_text("utf-8") for name in ("classes.toml", "sequences.toml"))
    return Vocabulary(tomllib.loads("\n".join(texts)))


@cache
def mechanism_templates() -> tuple[MechanismTemplate, ...]:
    """The built-in templates. Where two explain a reaction equally well, the earlier one is preferred."""
    return tuple(
        vocabulary().template(name, file.name.removesuffix(".toml"), table)
        for file in sorted(files(__package__).joinpath("templates").iterdir(), key=lambda file: file.name)
        for name, table in tomllib.loads(file.read_text("utf-8")).items()
    )
