"""The shortest plausible run of steps between two sides that no single step joins."""

from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from rdkit import Chem

from ..checks.plausibility.judge import weigh
from ..checks.species import Rules, default_rules
from ..molecules.electrons import has_unpaired_electron
from ..molecules.elements import HYDROGEN
from ..molecules.smiles import flat_spelling, read_smiles, remapped, smarts
from ..molecules.stereo import has_stereo
from ..steps.engine import ArrowError
from ..steps.geometry import with_stereo_of
from ..steps.moves import Move
from ..steps.paths import ElectronPath
from ..steps.step import Reaction, Step
from .completion import Completion, completions
from .guided import Goal, ReactionCentre
from .habits import alkyl_cleavage_cost, charge_cost, drawing_cost, is_far_uphill
from .mapping import likely_mappings
from .sides import as_steps, maps_of, partners, readings, spelling

MAX_STEPS = 4
_BUDGET = 700  # moves put to the engine: under a second
_MOST_PER_STEP = 3  # σ changes that a step of a run can be counted on for
_USUAL_PER_STEP = 2
_SHUTTLE_COST = 0.3  # against 1 for a step
_PENALTY_WEIGHT = 2  # two ordinary steps are as good as one that is almost implausible
_MOST_PENALTY = 1.3  # for a whole run, so that an absurd change cannot be cut into doubtful steps
_RIVAL_COST = 0.1  # for each place that a completion or a mapping is below the first
_STRONG_BASE = "[#6,#7,#8;-;!$(*~[+]);!$(O[C,S,P]=O)]"
_CATION = "[+;!$(*~[-]);!Li;!Na;!K]"


@dataclass(frozen=True)
class Bridge:
    """Each step holds the whole mixture, so its reactants are the products of the step before."""

    steps: tuple[Step, ...]
    added_reactants: tuple[str, ...] = ()  # SMILES: protons, or a proton shuttle
    added_products: tuple[str, ...] = ()  # protons, by-products, or the shuttle given back

    @property
    def added(self) -> tuple[str, ...]:
        """All that the record lacked, with a shuttle named once."""
        return self.added_reactants + tuple(s for s in self.added_products if s not in self.added_reactants)


class _Problem(NamedTuple):
    """One way to read the record: what is added, and which atom becomes which."""

    added: Completion
    goal: Goal
    products: Chem.Mol
    target: str
    medium: int  # the shuttle's charge
    radical: bool


@dataclass(order=True)
class _Node:
    estimate: float
    serial: int
    cost: float = field(compare=False)
    problem: _Problem = field(compare=False)
    moves: tuple[Move, ...] = field(compare=False)
    mol: Chem.Mol = field(compare=False)
    path: ElectronPath | None = field(compare=False)  # still to be applied to `mol`
    penalty: float = field(default=0, compare=False)  # of the moves together


def bridge(reaction: Reaction, rules: Rules | None = None, conditions: str = "") -> Bridge | None:
    """Up to `MAX_STEPS` steps, none of them implausible. Any arrows that the reaction has are ignored."""
    for before, after in readings(reaction.reactant_mol, reaction.product_mol):
        before, after = _without_hydrogen_maps(before), _without_hydrogen_maps(after)
        if run := _Search(rules or default_rules(), conditions).between(before, after):
            steps = tuple(replace(step, stereo_groups=reaction.stereo_groups) for step in run.steps)
            return replace(run, steps=steps)
    return None


def _without_hydrogen_maps(mol: Chem.Mol) -> Chem.Mol:
    """A shuttle swaps one proton for another, so a proton's map cannot be obeyed."""
    return remapped(mol, {i: n for i, n in maps_of(mol).items() if mol.GetAtomWithIdx(i).GetAtomicNum() > HYDROGEN})


def _mixed(mol: Chem.Mol, added: tuple[str, ...]) -> Chem.Mol:
    """The molecule's own atoms keep their indices."""
    if not added:
        return mol
    mixture = Chem.CombineMols(mol, read_smiles(".".join(added)))
    for name in mol.GetPropNames():
        mixture.SetProp(name, mol.GetProp(name))
    mixture.UpdatePropertyCache(strict=False)
    Chem.GetSymmSSSR(mixture)
    return mixture


def _shuttles(before: Chem.Mol, after: Chem.Mol) -> list[str]:
    """Those that could be in a flask with these species."""
    if any(side.HasSubstructMatch(smarts(_STRONG_BASE)) for side in (before, after)):
        return ["O", "[OH-]"]
    if any(side.HasSubstructMatch(smarts(_CATION)) for side in (before, after)):
        return ["O", "[OH3+]"]
    return ["[OH3+]", "[OH-]", "O"]


class _Search:
    """Best first, over every reading at once. A move is put to the engine only when its turn comes."""

    def __init__(self, rules: Rules, conditions: str) -> None:
        self.rules, self.conditions = rules, conditions
        self.queue: list[_Node] = []
        self.serials = count()

    def between(self, before: Chem.Mol, after: Chem.Mol) -> Bridge | None:
        for place, added in enumerate(completions(before, after)):
            reactants, products = _mixed(before, added.reactants), _mixed(after, added.products)
            self._add_problems(reactants, products, added, _RIVAL_COST * place)
        return self._best_run()

    def _add_problems(self, reactants: Chem.Mol, products: Chem.Mol, added: Completion, cost: float) -> None:
        is_unchanged = flat_spelling(reactants)[0] == flat_spelling(products)[0]
        if is_unchanged or is_far_uphill(reactants, products, self.rules.tables):
            return
        radical = any(has_unpaired_electron(atom) for side in (reactants, products) for atom in side.GetAtoms())
        for place, mapping in enumerate(likely_mappings(reactants, products)):
            goal = Goal.of(reactants, products, mapping)
            problem = _Problem(added, goal, products, flat_spelling(products)[0], 0, radical)
            base_cost = cost + _RIVAL_COST * place + alkyl_cleavage_cost(reactants, mapping)
            self._start(problem, reactants, base_cost)
            if radical:
                continue
            for order, shuttle in enumerate(_shuttles(reactants, products)):
                with_shuttle, ended = _mixed(reactants, (shuttle,)), _mixed(products, (shuttle,))
                oxygen = with_shuttle.GetAtomWithIdx(reactants.GetNumAtoms())
                problem = _Problem(
                    Completion((*added.reactants, shuttle), (*added.products, shuttle)),
                    goal.with_shuttle(oxygen.GetIdx(), oxygen.GetTotalNumHs()),
                    ended,
                    flat_spelling(ended)[0],
                    oxygen.GetFormalCharge(),
                    radical,
                )
                self._start(problem, with_shuttle, base_cost + _SHUTTLE_COST + _RIVAL_COST * order)

    def _start(self, problem: _Problem, reactants: Chem.Mol, cost: float) -> None:
        mol = problem.goal.exposed(reactants)
        to_do = ReactionCentre(mol, problem.goal).to_do
        if to_do <= _MOST_PER_STEP * MAX_STEPS:
            heappush(
                self.queue, _Node(cost + to_do / _USUAL_PER_STEP, next(self.serials), cost, problem, (), mol, None)
            )

    def _best_run(self) -> Bridge | None:
        seen: set[tuple[int, str]] = set()
        budget = _BUDGET
        while self.queue and budget:
            node = heappop(self.queue)
            if node.path:
                budget -= 1
                self._apply(node, node.path)
                continue
            state = spelling(node.mol)
            if state == node.problem.target:
                return _as_run(node)
            if (id(node.problem), state) not in seen and len(node.moves) < MAX_STEPS:
                seen.add((id(node.problem), state))
                self._expand(node)
        return None

    def _apply(self, node: _Node, path: ElectronPath) -> None:
        try:
            move = Move.by(node.mol, path.arrows())
        except ArrowError:
            return
        judgement = weigh(move, self.rules, self.conditions)
        if judgement.plausible and (total := node.penalty + judgement.penalty) < _MOST_PENALTY:
            extra = _PENALTY_WEIGHT * judgement.penalty + charge_cost(move, node.problem.medium)
            moves = (*node.moves, move)
            estimate, cost = node.estimate + extra, node.cost + extra
            heappush(self.queue, _Node(estimate, node.serial, cost, node.problem, moves, move.products, None, total))

    def _expand(self, node: _Node) -> None:
        centre = ReactionCentre(node.mol, node.problem.goal)
        steps_left = MAX_STEPS - len(node.moves) - 1
        tried = set()
        for path, to_do in centre.polar_and_radical_candidates(node.problem.radical):
            if to_do > _MOST_PER_STEP * steps_left or (extra := drawing_cost(centre, path)) is None:
                continue
            if (arrows := frozenset(arrow.ordered() for arrow in path.arrows())) not in tried:
                tried.add(arrows)
                cost = node.cost + 1 + extra
                estimate = cost + to_do / _USUAL_PER_STEP
                heappush(self.queue, replace(node, estimate=estimate, serial=next(self.serials), cost=cost, path=path))


def _as_run(node: _Node) -> Bridge:
    moves, products = list(node.moves), node.problem.products
    if has_stereo(products):  # a centre has its recorded configuration from the step that makes it
        later, partner = products, partners(moves[-1].products, products)
        for position in reversed(range(1, len(moves))):
            later = with_stereo_of(moves[position].reactants, later, partner, moves[position].atoms())
            partner = {index: index for index in range(later.GetNumAtoms())}
            moves[position] = replace(moves[position], reactants=later)
            moves[position - 1] = replace(moves[position - 1], products=later)
    return Bridge(as_steps(moves, products), *node.problem.added)
