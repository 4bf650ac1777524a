"""From a question to its answer: one search for the products or for traces, and one for structures."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from heapq import nsmallest
from itertools import islice
from time import monotonic
from typing import NamedTuple

from ...curate.errors import CurlyarrowError
from ..familiarity import cautions
from ..prediction import Predictor
from .assignment import Assignment, Sample, credible_weight
from .experiment import Experiment
from .mixtures import Route
from .products import components, end_products, main_product
from .question import Question
from .results import Answer, Candidate, FoundRoute, Limit, Refusal, TargetAnswer
from .routes import RouteWriter
from .search import FOR_PRODUCTS, FOR_STRUCTURES, FOR_TRACES, Search
from .species import species
from .targets import Composition, Mass
from .workup import organic_size

_ROUTES, _CANDIDATES, _MISSES, _LONG_SHOTS, _IMPURITIES = 5, 10, 3, 3, 20  # how many of each are listed
_COMPARED = 1000  # the likeliest mixtures, among which the nearest misses are sought
_RIVAL = 1e-3  # of a peak's likeliest candidate, under which another is not listed
_FEW_TARGETS = 20  # in a longer list, long shots would bury the explanations
_LEAST_IMPURITY = 1e-4
_ENDINGS: dict[Limit, str] = {
    "found": "The search ended once further routes were far less likely.",
    "settled": "The likelier routes were all followed.",
    "time": "The search ran out of time: give it more seconds.",
    "memory": "The search reached its limit of mixtures: lower the branching factor.",
    "depth": "Every route was followed to the depth limit: allow more steps.",
    "branching": "The model proposed nothing new: raise the branching factor, or add an equivalent or a reagent.",
}


class _Sought(NamedTuple):
    target: TargetAnswer
    routes: list[FoundRoute]


def find_pathways(
    predictor: Predictor, question: Question, report: Callable[[float], object] = lambda done: None
) -> Answer:
    experiment = Experiment(predictor, question)
    targets, started = experiment.targets, monotonic()
    searches: list[Search] = []
    sought: list[_Sought] = []
    deadline, no_reaction = started + question.seconds, None
    if targets.traces:
        searches.append(Search(experiment, FOR_TRACES).run(deadline, report))
        sought += _traces(searches[-1])
    if targets.structures:
        searches.append(Search(experiment, FOR_STRUCTURES, experiment.structures).run(deadline, report))
        sought[:0] = (_structure(searches[-1], number) for number in range(len(targets.structures)))
    routes = [route for each in sought for route in each.routes]
    if not sought:
        searches.append(Search(experiment, FOR_TRACES if question.impurities else FOR_PRODUCTS).run(deadline, report))
        routes, no_reaction = _products(searches[-1])
    is_all_reached = sought and all(each.target["reached"] for each in sought)
    limit = "found" if is_all_reached and searches[-1].limit == "settled" else searches[-1].limit
    flask = searches[-1].graph.states[0].mixture
    return Answer(
        id=question.id,
        reactants=flask,
        routes=routes,
        no_reaction=no_reaction,
        targets=[each.target for each in sought],
        limit=limit,
        ending=_ENDINGS[limit],
        cautions=cautions(experiment.saved.card, ".".join(experiment.materials)),
        model=experiment.saved.name,
        mixtures_tried=sum(len(search.graph.onward) for search in searches),
        seconds=round(monotonic() - started, 3),
        question=asdict(question),
    )


def answer_each(predictor: Predictor, questions: list[Question]) -> list[Answer | Refusal]:
    answers: list[Answer | Refusal] = []
    for question in questions:
        try:
            answers.append(find_pathways(predictor, question))
        except CurlyarrowError as error:
            answers.append(Refusal(id=question.id, routes=[], error=str(error), question=asdict(question)))
    return answers


def _products(search: Search) -> tuple[list[FoundRoute], float]:
    products, no_reaction = end_products(search)
    writer = RouteWriter(search, main_product(products, no_reaction))
    routes = [
        writer.placed(product.route, product.smiles, product.probability) | {"by_products": product.by_products}
        for product in products[:_CANDIDATES]
    ]
    if search.experiment.question.impurities:
        routes = [route for route in routes[:1] if writer.main] + list(islice(_impurities(search, writer), _IMPURITIES))
    return routes, no_reaction


def _impurities(search: Search, writer: RouteWriter) -> Iterator[FoundRoute]:
    for smiles, amount, route, _ in components(search):
        if amount < _LEAST_IMPURITY:
            return
        if organic_size(smiles) and route.steps and not species(smiles).is_fleeting:
            found = writer.placed(route, smiles, amount)
            if found["role"] not in ("main product", "starting material") and writer.is_sound(found):
                yield found


def _traces(search: Search) -> Iterator[_Sought]:
    targets = search.experiment.targets
    writer = RouteWriter(search, main_product(*end_products(search)))
    sample = Sample(components(search), targets)
    for formula in targets.formulas:
        yield _assigned(writer, formula, sample.with_formula(formula))
    for peak in targets.peaks:
        sought = _assigned(writer, peak, sample.at_peak(peak))
        sought.target.update({"intensity": peak.intensity, "remark": sample.spectrum.as_isotope_peak(peak)})
        yield sought
    for mass in targets.masses:
        yield _assigned(writer, mass, sample.with_mass(mass))


def _assigned(writer: RouteWriter, target: Mass | Composition, assignments: list[Assignment]) -> _Sought:
    """Its credible candidates, or else a few long shots."""
    credible: list[FoundRoute] = []
    long_shots: list[FoundRoute] = []
    least = credible_weight(target)
    most_long_shots = _LONG_SHOTS if writer.search.experiment.targets.traces <= _FEW_TARGETS else 0
    for component, route, identity, weight, isotopes in assignments:
        if len(credible) == _CANDIDATES or (weight < least and (credible or len(long_shots) >= most_long_shots)):
            break
        found = FoundRoute({**writer.placed(route, component.smiles, component.amount), **identity})
        found["target"] = target.text
        found["credible"] = weight >= least and writer.is_sound(found) and not isotopes.is_refuted
        if isotopes.doubt:
            found["doubts"].append(isotopes.doubt)
        if found["credible"]:
            credible.append(found)
            least = max(least, _RIVAL * weight)
        elif weight >= _RIVAL * assignments[0].weight:
            long_shots.append(found)
    routes = credible or long_shots[:most_long_shots]
    return _Sought(_target_answer(target.text, [_candidate(route, 1) for route in credible]), routes)


def _structure(search: Search, number: int) -> _Sought:
    target, writer = search.structures[number], RouteWriter(search)
    arrivals = search.arrivals(number)
    routes = [
        writer.written(route, match.structure) | {"target": target.text, "stereo_open": match.stereo_open}
        for route, match in arrivals[:_ROUTES]
    ]
    answer = _target_answer(target.text, [_candidate(route, len(routes)) for route in routes[:1]])
    if not routes:
        route_to: dict[str, Route] = {}
        for route in islice(search.best_routes.values(), _COMPARED):
            for molecule in search.graph.states[route.end].molecules:
                route_to.setdefault(molecule, route)
        nearest = nsmallest(_MISSES, route_to, key=lambda smiles: target.distance(species(smiles)))
        answer["nearest"] = [writer.written(route_to[smiles], smiles) for smiles in nearest]
    return _Sought(answer, routes)


def _target_answer(text: str, candidates: list[Candidate]) -> TargetAnswer:
    return TargetAnswer(
        target=text, reached=bool(candidates), candidates=candidates, nearest=[], intensity=None, remark=None
    )


def _candidate(route: FoundRoute, routes: int) -> Candidate:
    return Candidate(
        structure=route["structure"],
        formula=route["formula"],
        adduct=route["adduct"],
        isotope=route["isotope"],
        mz=route["mz"],
        error_ppm=route["error_ppm"],
        error_da=route["error_da"],
        stereo_open=route["stereo_open"],
        probability=route["probability"],
        routes=routes,
    )
