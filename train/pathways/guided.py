"""Explaining an overall reaction that no template covers, by a search towards its product."""

from ...curate.checks.plausibility.case import WARNING_PENALTY
from ...curate.checks.plausibility.judge import penalty
from ...curate.explain.explanation import Explanation
from ...curate.explain.salts import as_ions
from ...curate.molecules.smiles import read_smiles
from ...curate.steps.step import Step
from ..model import Focus
from ..prediction import Predictor
from .experiment import Experiment
from .question import Question
from .search import FOR_STRUCTURES, Search
from .workup import organic_size

_FROM_WORK_UP = {1, 8}  # elements
_LEAST_PROBABILITY = 1e-3  # a route that reaches the product at longer odds is mostly a wrong one
_EFFORT = FOR_STRUCTURES._replace(least_share=_LEAST_PROBABILITY, mixtures=80, focus=Focus(_LEAST_PROBABILITY))


def explain_by_search(predictor: Predictor, flask: str, product: str) -> Explanation | None:
    """The likeliest route with no implausible step. It may end at a salt or another protonation state."""
    given = as_ions(flask).split(".")
    wanted = max(as_ions(product).split("."), key=lambda smiles: (smiles not in given, organic_size(smiles)))
    if wanted in given or not _elements([wanted]) <= _elements(given) | _FROM_WORK_UP:
        return None
    experiment = Experiment(predictor, Question(".".join(given), [wanted]))
    search = Search(experiment, _EFFORT, experiment.structures).run()
    for route, _ in search.arrivals(0):
        steps = tuple(Step.parse(edge.step.step) for edge in route.edges() if edge.step)
        if steps and route.probability >= _LEAST_PROBABILITY and max(map(penalty, steps)) < WARNING_PENALTY:
            added = tuple(molecule for edge in route.edges() if edge.was_lacking for molecule in edge.added)
            return Explanation(steps, added, None, wanted, workup_from=len(steps))
    return None


def _elements(molecules: list[str]) -> set[int]:
    return {atom.GetAtomicNum() for atom in read_smiles(".".join(molecules)).GetAtoms()}
