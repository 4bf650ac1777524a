"""A page's schemes, from where things are: what each reaction arrow joins, and in what order."""

from collections.abc import Iterable, Iterator

from .page import Bounds, Page, PageMolecule, PageText, ReactionArrow, Transition, linked_groups, nearest

# In bond lengths.
_REACH = 6  # from an arrow's end to its structure
_LEVEL_RUN = 10  # for each unit of rise, of an arrow that counts as horizontal
_CORRIDOR = 1.2  # by which an arrow may miss its structure
_BESIDE = 1.6  # from an arrow to its reagents, and from one line of them to the next
_TOUCHING = 0.5
_TOGETHER = 1.2  # between molecules of one stage with no plus sign, such as an ion pair
_NEAR = 3  # from a plus sign, or an arc that misses them, to the structures

_SMALL = 7  # atoms, as in a counter-ion
_SIGNS = ("+", "-", "–", "−")


def schemes_on(page: Page) -> list[list[Transition]]:
    """Curly arrows that come before no reaction arrow make a transition without products."""
    if page.listed:
        return page.listed
    if page.is_one_flask and not page.arrows:
        return [[Transition(page.structures, [])]] if page.curls else []
    layout = _Layout(page)
    transitions = layout.transitions()
    for transition in transitions:
        transition.is_fork = sum(other.reactants == transition.reactants for other in transitions) > 1
    started = {structure for transition in transitions for structure in transition.reactants + transition.agents}
    for stage in layout.stages:
        if started.isdisjoint(stage) and any(page.owners[curl] in stage for curl in page.curls):
            transitions.append(Transition(stage, []))
    users: dict[PageMolecule, list[int]] = {}
    for i, transition in enumerate(transitions):
        for structure in transition.reactants + transition.products:
            users.setdefault(structure, []).append(i)
    schemes = [
        _in_order([transitions[i] for i in group]) for group in linked_groups(range(len(transitions)), users.values())
    ]
    return sorted(schemes, key=lambda scheme: _reading_place(scheme[0]))


def _reading_place(transition: Transition) -> tuple[int, float]:
    centre = transition.reactants[0].box.centre
    return round(centre.imag / 3), centre.real


def _in_order(transitions: list[Transition]) -> list[Transition]:
    """Each path is followed to its end. A cycle starts at the top left."""
    left, ordered = sorted(transitions, key=_reading_place), list[Transition]()
    while left:
        unmade = {structure for transition in left for structure in transition.products}
        ready = [transition for transition in left if unmade.isdisjoint(transition.reactants)]
        last = set(ordered[-1].products if ordered else ())
        onward = [transition for transition in left if not last.isdisjoint(transition.reactants)]
        ordered.append(([each for each in onward if each in ready] or ready or onward or left)[0])
        left.remove(ordered[-1])
    return ordered


class _Layout:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._arrows = [self._with_elbows(arrow) for arrow in page.arrows]
        typed = self._beside_arrows([each for each in page.structures if each.text])
        typed_reagents = {each for each, arrow in typed.items() if len(arrow.points) == 2}
        self._drawn = [each for each in page.structures if each not in typed_reagents]
        self._ends = {arrow: (self._at_end(arrow.points[::-1]), self._at_end(arrow.points)) for arrow in self._arrows}
        at_ends = {structure for ends in self._ends.values() for structure in ends}
        self._agents = self._beside_arrows([each for each in page.structures if each not in at_ends])
        self._texts = self._beside_arrows([text for text in page.texts if text.words not in _SIGNS])
        free = [structure for structure in page.structures if structure not in self._agents]
        self.stages = linked_groups(free, self._links(free))
        self._stage = {structure: stage for stage in self.stages for structure in stage}

    def transitions(self) -> list[Transition]:
        made: dict[ReactionArrow, Transition] = {}
        branches = {arrow: trunk for arrow in self._arrows if (trunk := self._trunk(arrow))}
        for arrow in self._arrows:
            before, after = self._ends[arrow]
            before, after = before or self._wrapped(arrow, back=True), after or self._wrapped(arrow, back=False)
            if arrow not in branches and before and after and self._stage[before] is not self._stage[after]:
                lost = list(filter(self._is_lost, self._on(arrow, self._agents)))
                agents = [each for each in self._on(arrow, self._agents) if each not in lost]
                beside = [
                    *self._on(arrow, self._texts),
                    *(PageText(each.text, each.box) for each in agents if each.text),
                ]
                conditions = [text.words for text in sorted(beside, key=lambda text: text.box.centre.imag)]
                sides = list(self._stage[before]), self._stage[after] + lost
                made[arrow] = Transition(*sides, agents, conditions, arrow.is_resonance)
        for arrow, trunk in branches.items():
            if transition := made.get(trunk):
                joining, leaving = (self._stage[end] if end else [] for end in self._ends[arrow])
                if trunk.gap(Bounds(arrow.points[0], arrow.points[0])) > _TOUCHING:
                    transition.agents += [each for each in joining if each not in transition.reactants]
                transition.products += [each for each in leaving if each not in transition.products]
        return list(made.values())

    def _with_elbows(self, arrow: ReactionArrow) -> ReactionArrow:
        points, lines = arrow.points, [way for line in self._page.lines for way in (line, line[::-1])]
        while line := next((line for line in lines if abs(line[-1] - points[0]) < _TOUCHING / 2), None):
            points = line[:-1] + points
            lines = [other for other in lines if other not in (line, line[::-1])]
        return ReactionArrow(points, arrow.is_resonance)

    def _trunk(self, arrow: ReactionArrow) -> ReactionArrow | None:
        """The arrow whose shaft this curved one touches, to bring in a reagent or take off a by-product."""
        if len(arrow.points) == 2:
            return None
        outline = Bounds.around(arrow.points)
        for other in self._arrows:
            is_greater = len(other.points) == 2 or _length(other) > _length(arrow)
            near = (piece for piece in other.boxes[2:-2] if outline.gap(piece) < _TOUCHING)
            if is_greater and any(arrow.gap(piece) < _TOUCHING for piece in near):
                return other
        return None

    def _at_end(self, points: tuple[complex, ...]) -> PageMolecule | None:
        """The structure that the line runs into."""
        end, direction = points[-1], (points[-1] - points[-2]) / abs(points[-1] - points[-2])

        def cost(structure: PageMolecule) -> float:
            seen = Bounds.around((corner - end) / direction for corner in structure.box.corners)
            miss = max(seen.low.imag, -seen.high.imag, 0)
            is_ahead = seen.centre.real > 0 and miss <= _CORRIDOR + seen.centre.real / 8
            return structure.box.distance(end) + 2 * miss if is_ahead else float("inf")

        best = min(self._drawn, key=cost, default=None)
        if best and cost(best) <= _REACH:
            return best
        near = [each for each in self._drawn if len(points) > 2 and each.box.distance(end) <= _NEAR]
        return min(near, key=lambda each: each.box.distance(end), default=None)

    def _wrapped(self, arrow: ReactionArrow, back: bool) -> PageMolecule | None:
        """Where a scheme runs on in the next row: that row's first structure, or the last of the row before."""
        step, level = arrow.points[-1] - arrow.points[0], arrow.points[0].imag
        if len(arrow.points) > 2 or step.real < _LEVEL_RUN * abs(step.imag) or not any(self._ends[arrow]):
            return None
        boxes = {stage[0]: Bounds.around(c for each in stage for c in each.box) for stage in self.stages}
        others = {
            first: box for first, box in boxes.items() if (box.high.imag < level if back else box.low.imag > level)
        }
        if not (nearest := min(others.values(), key=lambda box: abs(box.centre.imag - level), default=None)):
            return None
        row = [first for first, box in others.items() if box.low.imag - 1 < nearest.centre.imag < box.high.imag + 1]
        return (max if back else min)(row, key=lambda first: others[first].centre.real)

    def _is_lost(self, structure: PageMolecule) -> bool:
        """Whether a minus sign stands before it."""
        signs = (text.box for text in self._page.texts if text.words in _SIGNS[1:])
        return any(box.gap(structure.box) < 1 and box.centre.real < structure.box.low.real for box in signs)

    def _beside_arrows[Thing: (PageMolecule, PageText)](self, things: list[Thing]) -> dict[Thing, ReactionArrow]:
        alongside = {thing: [arrow for arrow in self._arrows if _is_alongside(arrow, thing.box)] for thing in things}
        found = {}
        for thing, arrows in alongside.items():
            if arrows and (arrow := min(arrows, key=lambda arrow: arrow.gap(thing.box))).gap(thing.box) <= _BESIDE:
                found[thing] = arrow
        for first, arrow in list(found.items()):  # a second line, further out
            found |= {
                thing: arrow
                for thing in things
                if thing not in found and arrow in alongside[thing] and thing.box.gap(first.box) <= _TOUCHING
            }
        return found

    def _on[Thing](self, arrow: ReactionArrow, beside: dict[Thing, ReactionArrow]) -> list[Thing]:
        return [thing for thing, own in beside.items() if own is arrow]

    def _links(self, structures: list[PageMolecule]) -> Iterator[Iterable[PageMolecule]]:
        """Molecules are one stage if a plus sign or a curly arrow joins them. A small one joins its neighbour."""
        page = self._page
        placed = {page.owners[curl] for curl in page.curls}.union(*self._ends.values())
        for small in (each for each in structures if len(each.points) <= _SMALL and each not in placed):
            beside = [each for each in structures if each is not small and each.box.gap(small.box) <= _TOGETHER]
            yield [small, *sorted(beside, key=lambda each: each.box.gap(small.box))[:1]]
        for sign in (text.box.centre for text in page.texts if text.words == "+"):
            near = sorted((s for s in structures if s.box.distance(sign) <= _NEAR), key=lambda s: s.box.distance(sign))
            opposite = [
                each
                for each in near[1:]
                if ((each.box.centre - sign) * (near[0].box.centre - sign).conjugate()).real < 0
            ]
            yield near[:1] + opposite[:1]
        for curl in page.curls:
            reached = page.holding(curl.named[0].target) if curl.named else [nearest(structures, curl.end)]
            meeting = [page.owners[other] for other in page.curls if abs(other.end - curl.end) < _TOUCHING]
            yield [each for each in structures if each in reached or each in meeting]


def _length(arrow: ReactionArrow) -> float:
    return sum(abs(piece.high - piece.low) for piece in arrow.boxes)


def _is_alongside(arrow: ReactionArrow, box: Bounds) -> bool:
    """Whether the box is over or under the shaft, and not off either end."""
    (tail, second), (last, head) = arrow.points[:2], arrow.points[-2:]
    return ((box.centre - tail) / (second - tail)).real > 0 and ((box.centre - head) / (head - last)).real < 0
