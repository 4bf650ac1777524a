"""Replaying the revisions of schema 1 as those of schema 2, change for change, so that history and undo carry on."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby
from operator import itemgetter

from ...curate.assess import assess
from ...curate.describe.identity import digest
from ...curate.mechanisms.numbering import in_order
from ...curate.metadata import Fields, MechanismPlace, unpack
from ...curate.rows import Row, to_record
from ..tables import CHEMISTRY_COLUMNS, chemistry_of, source_columns, source_fingerprint

_OLD_COLUMNS = ("status", "kept_distinct", "text", "given_source", "given_sink", "given_split", "metadata", "problem")
_GOING_BACK = ("undo", "redo", "revert", "restore")
_VERDICTS = {"accepted": "accept", "rejected": "reject"}

_Member = tuple[int, MechanismPlace]  # a step, and its place in a mechanism


@dataclass(frozen=True)
class _State:
    """What one old revision stands for, besides its chemistry."""

    metadata: Fields  # the step's own, without what merging joined to it or tagging cut from it
    split: str | None
    votes: tuple[Row, ...] = ()
    merged_into: int | None = None


class Replay:
    def __init__(self, merges: Sequence[Row]) -> None:
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._ids: dict[str, count[int]] = defaultdict(lambda: count(1))
        self._uids: Counter[str] = Counter()
        self._keepers = _keepers(merges)
        self._mechanism_ids: dict[str, int] = {}
        self._changes: dict[int, Row] = {}
        # Steps that were ever merged, or in a mechanism, are finished last: their rows depend on other steps' history.
        self._waiting: dict[int, list[tuple[Row, _State]]] = {}
        self._step_uids: dict[int, str] = {}
        self._merging = {row["id"] for row in merges}

    def take_rows(self) -> dict[str, list[Row]]:
        rows, self._rows = self._rows, defaultdict(list)
        return rows

    def step(self, revisions: list[Row]) -> None:
        timeline = list(zip(revisions, self._states(revisions), strict=True))
        number, born_as = revisions[0]["id"], chemistry_of(revisions[0])
        uid = f"{born_as}-{self._uids[born_as]}" if self._uids[born_as] else born_as
        self._uids[born_as] += 1
        steps = [(old, _step_row(old, state)) for old, state in timeline]
        self._emit("steps", steps, number, uid)
        for vote in {id(vote): vote for _, state in timeline for vote in state.votes}.values():
            self._emit("votes", [(old, vote if vote in state.votes else None) for old, state in timeline])
        if number in self._merging or any("mechanism" in state.metadata for _, state in timeline):
            self._waiting[number], self._step_uids[number] = timeline, uid
            self._changes |= {old["change"]: old for old in revisions}
        else:
            self._sources_and_tags([(old, old, state, number) for old, state in timeline], revisions[0])

    def finish(self) -> None:
        members: dict[str, dict[int, dict[int, _Member | None]]] = defaultdict(lambda: defaultdict(dict))
        for number, timeline in self._waiting.items():
            moments = self._moments(number)
            self._sources_and_tags(moments, timeline[0][0])
            earlier = None
            for change, old, state, holder in moments:
                place = unpack(state.metadata).place if old["status"] != "removed" else None
                member = (holder, place) if place else None
                if earlier and member != earlier:
                    members[earlier[1].name][change["change"]][number] = None
                if member and member != earlier:
                    members[member[1].name][change["change"]][number] = member
                earlier = member
        for name, by_change in members.items():
            self._mechanism(name, by_change)

    def _states(self, revisions: list[Row]) -> list[_State]:
        states = [_State(json.loads(revisions[0]["metadata"]), revisions[0]["given_split"])]
        for index, old in enumerate(revisions[1:], 1):
            same = [i for i in range(index) if all(revisions[i][name] == old[name] for name in _OLD_COLUMNS)]
            if old["action"] in _GOING_BACK and same:
                # An undo goes back past the revision before it, even if that changed nothing that shows.
                states.append(states[max(same, key=lambda i: (i < index - 1, i))])
            else:
                states.append(self._next_state(states[-1], revisions[index - 1], old))
        return states

    def _next_state(self, state: _State, before: Row, old: Row) -> _State:
        was, now = json.loads(before["metadata"]), json.loads(old["metadata"])
        if old["action"] == "merge":
            return replace(state, merged_into=self._keepers.get((old["id"], old["change"])))
        changed = [name for name in was | now if was.get(name) != now.get(name)]
        if old["action"] == "tag":
            changed = ["tags"]
        kept = {name: value for name, value in state.metadata.items() if name not in changed}
        votes = state.votes if old["status"] != "pending" or chemistry_of(old) != chemistry_of(before) else ()
        if old["status"] in _VERDICTS and (old["action"] in _VERDICTS.values() or old["status"] != before["status"]):
            votes += _votes(old, votes)
        return _State(
            kept | {name: now[name] for name in changed if name in now},
            old["given_split"] if old["given_split"] != before["given_split"] else state.split,
            votes if old["status"] != "pending" else tuple(v for v in votes if v["chemistry"] != chemistry_of(old)),
            state.merged_into if old["status"] == "merged" else None,
        )

    def _moments(self, number: int) -> list[tuple[Row, Row, _State, int]]:
        """At each change that bears on a step: its revision and state then, and the step that stands for it."""
        chain, changes = [number], set[int]()
        for step in chain:
            for old, state in self._waiting[step]:
                changes.add(old["change"])
                if state.merged_into and state.merged_into not in chain:
                    chain.append(state.merged_into)
        moments = []
        for change in sorted(change for change in changes if change >= self._waiting[number][0][0]["change"]):
            passed = [number]
            while (keeper := self._at(passed[-1], change)[1].merged_into) and keeper not in passed:
                passed.append(keeper)
            moments.append((self._changes[change], *self._at(number, change), passed[-1]))
        return moments

    def _at(self, step: int, change: int) -> tuple[Row, _State]:
        return [pair for pair in self._waiting[step] if pair[0]["change"] <= change][-1]

    def _sources_and_tags(self, moments: Sequence[tuple[Row, Row, _State, int]], first: Row) -> None:
        sources: list[tuple[Row, Row | None]] = []
        tags: list[tuple[Row, tuple[str, ...], int]] = []
        for change, old, state, holder in moments:
            said, live = unpack(state.metadata), old["status"] != "removed"
            mechanism = said.place and self._mechanism_ids.setdefault(said.place.name, len(self._mechanism_ids) + 1)
            source = {"step_id": holder, "mechanism_id": mechanism, "file": first["file"], "line": first["line"]}
            source |= {
                "split": state.split,
                **source_columns(said.sources[0]),
                "fingerprint": source_fingerprint(first),
            }
            sources.append((change, source if live else None))
            tags.append((change, said.tags if live else (), holder))
        self._emit("sources", sources, uid=f"{first['change_uid']}:{first['id']}")
        for tag in dict.fromkeys(tag for _, own, _ in tags for tag in own):
            rows = [(change, {"step_id": step, "tag": tag} if tag in own else None) for change, own, step in tags]
            self._emit("tags", rows, name=f"{first['id']} {tag}")

    def _mechanism(self, name: str, by_change: dict[int, dict[int, _Member | None]]) -> None:
        members: dict[int, _Member | None] = {}
        timeline: list[tuple[Row, Row | None]] = []
        for change in sorted(by_change):
            members |= by_change[change]
            # Two steps with one number that were merged are one step of the mechanism.
            standing = list(
                {(step, place.number or n): (step, place) for n, (step, place) in _present(members)}.values()
            )
            ordered = [standing[i] for i in in_order([place.number for _, place in standing])]
            numbers = [place.number or str(position) for position, (_, place) in enumerate(ordered, 1)]
            overall = next((place.overall for _, place in ordered if place.overall), None)
            row = {"name": name, "step_ids": [step for step, _ in ordered], "numbers": numbers, "overall": overall}
            if ordered:  # an empty one has no source left, which is what ends a mechanism
                timeline.append((self._changes[change], row))
        first_step = min(by_change[min(by_change)])
        self._emit("mechanisms", timeline, self._mechanism_ids[name], digest(name, self._step_uids[first_step]))

    def _emit(
        self, table: str, timeline: Iterable[tuple[Row, Row | None]], number: int = 0, uid: str = "", name: str = ""
    ) -> None:
        """A revision for each change at which the record differs from before. None means that it is absent."""
        revisions: list[Row] = []
        latest: Row = {"removed": True}
        lineage: list[str] = []
        for change, values in timeline:
            row = latest | {"removed": True} if values is None else values | {"removed": False}
            if row != latest:
                if revisions or table not in ("steps", "mechanisms"):
                    lineage = [*lineage, change["change_uid"]]
                about = {"change": change["change"], "author": change["who"], "lineage": lineage}
                revisions.append(row | about | {"revision": len(revisions) + 1})
                latest = row
        name = name or f"{latest.get('step_id')} {latest.get('settles')}"
        identity = {"id": number or next(self._ids[table]), "uid": uid or digest(lineage[0], name)}
        self._rows[table].append(revisions.pop() | identity)
        for row in revisions:
            self._rows[f"{table}_history"].append(row | identity)


def _present(members: dict[int, _Member | None]) -> list[tuple[int, _Member]]:
    return [(number, member) for number in sorted(members) if (member := members[number])]


def _step_row(old: Row, state: _State) -> Row:
    return {name: old[name] for name in (*CHEMISTRY_COLUMNS, "kept_distinct")} | {"merged_into": state.merged_into}


def _votes(old: Row, earlier: Sequence[Row]) -> tuple[Row, ...]:
    """A decision that replaced a colleague's opposite one is also a settlement, so that the step keeps its status."""
    verdict, chemistry = _VERDICTS[old["status"]], chemistry_of(old)
    vote = {"step_id": old["id"], "chemistry": chemistry, "reviewer": old["who"], "verdict": verdict}
    vote |= {"reason": old["why"], "settles": False, "codes": old["codes"], "cast_at": old["made_at"]}
    opposed = (v for v in earlier if v["chemistry"] == chemistry and v["verdict"] != verdict)
    if any(other["reviewer"] != old["who"] or other["settles"] for other in opposed):
        return vote, vote | {"settles": True}
    return (vote,)


def _keepers(merges: Sequence[Row]) -> dict[tuple[int, int], int]:
    """By step and change. A merged step did not name its keeper: that is its twin which the change left standing."""
    keepers: dict[tuple[int, int], int] = {}
    for change, group in groupby(merges, itemgetter("change")):
        rows = list(group)
        standing = [row for row in rows if row["status"] != "merged"] or rows[:1]
        merged = [row for row in rows if row["status"] == "merged" and row is not standing[0]]
        keepers |= {(row["id"], change): standing[0]["id"] for row in merged}
        if len(standing) > 1:  # only exact duplicates were merged several groups at a time
            by_key: dict[str | None, int] = {assess(to_record(row)).key: row["id"] for row in standing}
            for row in merged:
                keepers[row["id"], change] = by_key.get(assess(to_record(row)).key) or standing[0]["id"]
    return keepers
