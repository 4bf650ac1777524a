"""The flat fields of a row in a file, and the sources, tags and place in a mechanism that they stand for."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .vocabulary import GENERATED, MODEL_MADE

Fields = dict[str, str]  # what one source says of a step

SOURCE_FIELDS = ("origin", "licence", "citation", "conditions", "notes")  # a source may have any others too
TAG_SEPARATOR = "; "
MORE_SOURCES = "more_sources"  # a JSON list, as a row has columns for one source only
INCOMPLETE_MECHANISM = "incomplete_mechanism"  # stands for `mechanism` where some of its steps are not in the file
_CREDIT_FIELDS = ("origin", "licence")
_MECHANISM_FIELDS = {"overall": "overall", "conditions": "mechanism_conditions", "citation": "mechanism_citation"}


@dataclass(frozen=True)
class MechanismPlace:
    """Where a step stands in a mechanism, and what is stated of that mechanism as a whole."""

    name: str
    number: str | None = None
    overall: str | None = None
    conditions: str | None = None
    citation: str | None = None
    tags: tuple[str, ...] = ()

    def fields(self) -> Fields:
        values = {"mechanism": self.name, "step_number": self.number, "mechanism_tags": TAG_SEPARATOR.join(self.tags)}
        values |= {column: getattr(self, name) for name, column in _MECHANISM_FIELDS.items()}
        return {name: value for name, value in values.items() if value}


@dataclass(frozen=True)
class Unpacked:
    sources: tuple[Fields, ...]  # at least one
    tags: tuple[str, ...]
    place: MechanismPlace | None


def metadata_text(metadata: Mapping[str, str]) -> str:
    """The one spelling of a row's fields, which snapshots' hashes depend on."""
    return json.dumps(metadata, ensure_ascii=False, sort_keys=True)


def unpack(metadata: Mapping[str, str]) -> Unpacked:
    fields, place = dict(metadata), None
    if fields.get("mechanism", "").strip():
        place = MechanismPlace(
            fields.pop("mechanism").strip(),
            fields.pop("step_number", "").strip() or None,
            tags=_tags(fields.pop("mechanism_tags", "")),
            **{name: fields.pop(column, None) for name, column in _MECHANISM_FIELDS.items()},
        )
    tags, more = _tags(fields.pop("tags", "")), _listed_sources(fields.get(MORE_SOURCES))
    if more:
        del fields[MORE_SOURCES]
    return Unpacked((fields, *more), tags, place)


def _tags(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(tag for tag in text.split(TAG_SEPARATOR) if tag.strip()))


def _listed_sources(text: str | None) -> list[Fields]:
    """Nothing if the field is a user's own, of the same name."""
    if not text:
        return []
    try:
        return [{name: str(value) for name, value in source.items()} for source in json.loads(text)]
    except ValueError, TypeError, AttributeError:
        return []


def as_incomplete(metadata: Fields) -> Fields:
    """The same row, for a file that lacks some of its mechanism's steps."""
    of_place = {"mechanism", "step_number", "mechanism_tags", *_MECHANISM_FIELDS.values()}
    rest = {name: value for name, value in metadata.items() if name not in of_place}
    return rest | {INCOMPLETE_MECHANISM: metadata["mechanism"]}


def flat_rows(
    sources: Sequence[tuple[int | None, Fields]], tags: Sequence[str], places: Sequence[tuple[int, Fields]]
) -> list[Fields]:
    """A step's fields as a file holds them: a row for each place, or one if it has none.

    Sources and places each come with their mechanism's number. A row has the sources that supplied the step for that
    mechanism, and those that supplied it for none.
    """
    tagged = {"tags": TAG_SEPARATOR.join(tags)} if tags else {}
    if not places:
        return [_packed(fields for _, fields in sources) | tagged]
    placed = {mechanism for mechanism, _ in places}
    rows = []
    for mechanism, place in places:
        own = [fields for supplied_for, fields in sources if supplied_for == mechanism or supplied_for not in placed]
        credits = [{name: fields[name] for name in _CREDIT_FIELDS if name in fields} for _, fields in sources]
        rows.append(_packed(own or credits) | tagged | place)
    return rows


def _packed(sources: Iterable[Fields]) -> Fields:
    """In an order that does not depend on the order of import: real before machine-made, then the fuller first."""
    distinct = {metadata_text(fields): fields for fields in sources}
    order = sorted(distinct, key=lambda text: (_is_machine_made(distinct[text]), -len(text), text))
    first, *rest = [distinct[text] for text in order] or [{}]
    more = [fields for fields in rest if fields]
    return first | {MORE_SOURCES: json.dumps(more, ensure_ascii=False, sort_keys=True)} if more else first


def _is_machine_made(fields: Fields) -> bool:
    return fields.get("origin") in (GENERATED, MODEL_MADE)
