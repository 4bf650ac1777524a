"""No sequence of actions loses a citation, a membership or a vote, and undoing them all restores the start."""

import shutil
import tempfile
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from curlyarrow.apps.api import Workbench
from support import respelled, substitution

TEXTS = [*map(substitution, range(3)), *(respelled(substitution(0), seed) for seed in (1, 2))]
REVIEWERS = st.sampled_from(["ana", "ben"])
PICK = st.integers(0, 99)


class Curation(RuleBasedStateMachine):
    """`expected` is what the test knows that the store must hold: one entry for each change that is in force."""

    def __init__(self):
        super().__init__()
        self.folder, self.serial = tempfile.mkdtemp(), count(10)
        self.bench = Workbench.create(f"{self.folder}/lab", "ana")
        self.bench.add(TEXTS[::3], citation="the start; and more", mechanism="start")
        self.expected = [(None, {"the start; and more"}, {("start", 1), ("start", 2)}, {})]
        self.states = [self.state()]

    def all_steps(self):
        return self.bench.stored(range(1, self.bench.project.store.value("SELECT max(id) FROM steps") + 1))

    def state(self):
        self.steps = [step for step in self.all_steps() if step.status != "removed"]
        self.active = [step for step in self.steps if step.status in ("pending", "accepted", "disputed")]
        return [
            (s.id, s.step, s.status, s.tags, s.votes, s.mechanisms, [source.fields for source in s.sources])
            for s in self.steps
        ]

    def made(self, change, citations=(), places=(), votes=()):
        _, *known = self.expected[-1]
        assert change
        self.expected.append((change, known[0] | set(citations), known[1] | set(places), known[2] | dict(votes)))
        self.states.append(self.state())

    @rule(texts=st.lists(st.sampled_from(TEXTS), min_size=1, max_size=3, unique=True), in_mechanism=st.booleans())
    def add(self, texts, in_mechanism):
        name = f"Author A.; Author {next(self.serial)}"
        summary = self.bench.add(texts, citation=name, **({"mechanism": name} if in_mechanism else {}))
        self.made(summary.change, [name], [(name, n + 1) for n in range(len(texts))] if in_mechanism else ())

    @precondition(lambda self: self.active)
    @rule(pick=PICK)
    def edit(self, pick):
        self.made(self.bench.edit(self.active[pick % len(self.active)], substitution(next(self.serial))).change)

    @precondition(lambda self: len(self.active) > 1)
    @rule(pick=PICK)
    def merge_steps(self, pick):
        self.made(self.bench.merge_steps([self.active[(pick + n) % len(self.active)] for n in (0, 1)]).change)

    @precondition(lambda self: self.active)
    @rule(pick=PICK)
    def tag(self, pick):
        self.made(self.bench.tag(self.active[pick % len(self.active)], f"') -- {next(self.serial)}").change)

    @precondition(lambda self: self.active)
    @rule(pick=PICK, who=REVIEWERS, verdict=st.sampled_from(["accept", "reject"]))
    def vote(self, pick, who, verdict):
        step, reason = self.active[pick % len(self.active)], str(next(self.serial))
        change = self.bench.as_reviewer(who).vote(step, verdict, reason).change
        self.made(change, votes=[((step.id, step.text, who), reason)])

    @rule()
    def merge_a_copy(self):
        name = f"copy {next(self.serial)}"
        self.bench.back_up(f"{self.folder}/{name}")
        Workbench(f"{self.folder}/{name}", "cat").add(TEXTS[1:3], citation=name, mechanism=name)
        self.made(self.bench.merge(f"{self.folder}/{name}").change, [name], [(name, 1), (name, 2)])

    @precondition(lambda self: any(step.status != "disputed" for step in self.active))
    @rule()
    def snapshot(self):
        saved = self.bench.create_snapshot(f"v{next(self.serial)}")
        held = {step.key for step in self.active if step.status != "disputed"}
        cited = {s.fields["citation"] for step in self.active if step.status != "disputed" for s in step.sources}
        assert set(saved.steps()["key"]) == held and all(
            citation in self.bench.dataset_card(saved) for citation in cited
        )

    @precondition(lambda self: len(self.expected) > 1)
    @rule()
    def undo(self):
        self.bench.undo(self.expected.pop()[0])
        self.states.pop()
        assert self.state() == self.states[-1]

    @invariant()
    def nothing_is_lost(self):
        _, citations, places, votes = self.expected[-1]
        assert {source.fields["citation"] for step in self.steps for source in step.sources} == citations
        assert {(place.name, place.position) for step in self.steps for place in step.mechanisms} == places
        assert {vote.reason for step in self.steps for vote in step.votes} == set(votes.values())

    def teardown(self):
        while len(self.expected) > 1:
            self.undo()
        shutil.rmtree(self.folder)


TestCuration = Curation.TestCase
TestCuration.settings = settings(max_examples=5, stateful_step_count=12)
