"""Putting imported steps into the mechanisms that their records name."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from ...curate.describe.identity import digest
from ...curate.mechanisms.numbering import in_order, numbered_names
from ...curate.metadata import MechanismPlace
from ...curate.rows import Row
from ..records import ImportSummary
from ..store import among, fetch_rows
from ..tables import LIVE_MECHANISMS, MECHANISMS, TAGS
from ..writer import Writer

_STATED = ("overall", "conditions", "citation")
_PLAIN_NAME = r"regexp_replace(name, ' \(\d+\)$', '')"


class Arrival(NamedTuple):
    place: MechanismPlace
    step: int
    key: str | None
    fingerprint: str
    sources: list[Row]  # which are told their mechanism
    is_repeat: bool  # the same file has supplied it before, for the mechanism that those sources name


class Placer:
    """A name joins the stored mechanism of that name, unless that has another step under one of the same numbers."""

    def __init__(self, writer: Writer, summary: ImportSummary) -> None:
        self.writer, self.summary = writer, summary
        self._chosen: dict[str, int] = {}  # for the rest of this import
        self._reported: set[str] = set()

    def place(self, arrivals: Sequence[Arrival]) -> list[Row]:
        """Gives the further sources to store: those of repeated records that have gone into a new mechanism."""
        by_name = defaultdict(list)
        for arrival in arrivals:
            by_name[arrival.place.name].append(arrival)
        for name, own in list(by_name.items()):
            if all(arrival.is_repeat for arrival in own):
                self._chosen.setdefault(name, _earlier_mechanism(by_name.pop(name)))
        if not by_name:
            return []
        stored, keys = self._stored(by_name)
        named = {row["name"]: row for row in reversed(stored.values())}
        fresh_ids, new, revised = count(self.writer.next_id(MECHANISMS)), list[Row](), dict[int, Row]()
        further, tags = list[Row](), list[Row]()
        for name, own in by_name.items():
            earlier = stored.get(_earlier_mechanism(own))
            if (mechanism := stored.get(self._chosen.get(name, 0))) is None:
                own = _numbered(own)
                if earlier and _fits(earlier, [arrival for arrival in own if not arrival.is_repeat], keys):
                    mechanism = earlier
            if mechanism is None:
                free = next(n for n in numbered_names(name) if n not in named or _fits(named[n], own, keys))
                if free not in named:
                    uid = digest(name, *(arrival.fingerprint for arrival in own))
                    named[free] = {"id": next(fresh_ids), "uid": uid, "name": free, "step_ids": [], "numbers": []}
                    new.append(named[free])
                if free != name:
                    self.summary.renamed[name] = free
                mechanism = named[free]
            self._chosen[name] = mechanism["id"]
            own = [a for a in own if not a.is_repeat or a.sources[0]["mechanism_id"] != mechanism["id"]]
            further += [source for arrival in own if arrival.is_repeat for source in arrival.sources]
            if _extend(mechanism, own, keys):
                self._report(mechanism["name"])
                if mechanism["id"] in stored:
                    revised[mechanism["id"]] = mechanism
            tags += [{"mechanism_id": mechanism["id"], "tag": tag} for tag in own[0].place.tags]
        self.writer.insert(MECHANISMS, new)
        self.writer.revise(MECHANISMS, list(revised.values()))
        self.writer.insert(TAGS, tags)
        return further

    def _report(self, name: str) -> None:
        if name not in self._reported:
            self._reported.add(name)
            self.summary.mechanisms.append(name)

    def _stored(self, by_name: dict[str, list[Arrival]]) -> tuple[dict[int, Row], dict[int, str | None]]:
        """The mechanisms that these names could mean, and the keys of their steps."""
        connection = self.writer.connection
        names = list(by_name)
        chosen = among(
            connection, "id", {self._chosen.get(name) or _earlier_mechanism(by_name[name]) for name in names}
        )
        sql = f"""
            SELECT id, revision, name, step_ids, numbers, {", ".join(_STATED)} FROM {LIVE_MECHANISMS}
            WHERE {chosen} OR {among(connection, "name", names)} OR {among(connection, _PLAIN_NAME, names)}
            ORDER BY id"""
        stored = {row["id"]: row for row in fetch_rows(connection, sql)}
        members = among(connection, "id", {step for row in stored.values() for step in row["step_ids"]})
        return stored, dict(connection.execute(f"SELECT id, key FROM steps WHERE {members}").fetchall())


def _earlier_mechanism(arrivals: Sequence[Arrival]) -> int:
    """The one into which the same file has put these steps before, whatever it is called now; or 0."""
    return next((arrival.sources[0]["mechanism_id"] or 0 for arrival in arrivals if arrival.is_repeat), 0)


def _numbered(arrivals: list[Arrival]) -> list[Arrival]:
    """Several steps with no numbers are a whole mechanism, in order. One alone is the next step."""
    if len(arrivals) == 1 or any(arrival.place.number for arrival in arrivals):
        return arrivals
    return [arrival._replace(place=replace(arrival.place, number=str(n))) for n, arrival in enumerate(arrivals, 1)]


def _members_by_number(mechanism: Row, keys: dict[int, str | None]) -> dict[str, set[int | str]]:
    """The ids and keys of the steps under each number."""
    members: dict[str, set[int | str]] = defaultdict(set)
    for step, number in zip(mechanism["step_ids"], mechanism["numbers"], strict=True):
        members[number] |= {step, keys.get(step) or step}
    return members


def _fits(mechanism: Row, arrivals: Sequence[Arrival], keys: dict[int, str | None]) -> bool:
    members = _members_by_number(mechanism, keys)
    numbered = (arrival for arrival in arrivals if arrival.place.number in members)
    return all({arrival.step, arrival.key} & members[str(arrival.place.number)] for arrival in numbered)


def _extend(mechanism: Row, arrivals: Sequence[Arrival], keys: dict[int, str | None]) -> bool:
    """Whether the mechanism has changed."""
    before, members = dict(mechanism), _members_by_number(mechanism, keys)
    steps, numbers = list(mechanism["step_ids"]), list(mechanism["numbers"])
    highest = max((int(number) for number in numbers if number.isdecimal()), default=0)
    for arrival in arrivals:
        for source in arrival.sources:
            source["mechanism_id"] = mechanism["id"]
        for name in _STATED:
            mechanism[name] = mechanism.get(name) or getattr(arrival.place, name)
        if not arrival.place.number and arrival.step in before["step_ids"]:
            continue
        number = arrival.place.number or str(highest + 1)
        if not {arrival.step, arrival.key} & members[number]:
            members[number] |= {arrival.step, arrival.key or arrival.step}
            steps.append(arrival.step)
            numbers.append(number)
            highest = max(highest, int(number) if number.isdecimal() else 0)
    order = in_order(numbers)
    mechanism["step_ids"], mechanism["numbers"] = [steps[i] for i in order], [numbers[i] for i in order]
    return mechanism != before
