"""A route through a search's mixtures as the user gets it: its steps, its doubts, and its place beside the main one."""

from collections import Counter
from dataclasses import replace

from ...curate.molecules.adducts import usual_ion
from ...curate.molecules.masses import written_formula
from ...curate.steps.step import Step
from .mixtures import Edge, Route
from .products import Product, lacking
from .results import Departure, FoundRoute, ProductRole, stepless_route
from .search import Search
from .species import neutral_key, species
from .workup import organic_size

_LIKELY = 0.5


class RouteWriter:
    def __init__(self, search: Search, main: Product | None = None) -> None:
        """Routes are set beside that of the `main` product, if there is one."""
        self.search, self.main = search, main
        main_route = self.main.route if self.main else Route()
        # A reagent that a likely main reaction needs was surely there, though the user left it out.
        self._assumed = lacking(search, main_route) if main and main.probability >= _LIKELY else []
        self._at_main_end = self._keys_in(main_route.end)
        self._on_main = search.experiment.given.union(*(self._keys_in(edge.target) for edge in main_route.edges()))
        self._spelled: dict[tuple[int, int], tuple[str, list[str]]] = {}

    def written(self, route: Route, structure: str) -> FoundRoute:
        found = stepless_route(structure)
        added: list[str] = []
        for edge in route.edges():
            if edge.step:
                step, doubts = self._spell(edge)
                found["steps"].append(step)
                found["probabilities"].append(edge.probability)
                found["added"].append(added)
                found["doubts"] += [f"Step {len(found['steps'])}: {doubt}" for doubt in doubts]
                added = []
            added += edge.added
        return found | {
            "formula": written_formula(species(structure).mol),
            "probability": route.probability,
            "lacks": lacking(self.search, route),
        }

    def placed(self, route: Route, structure: str, probability: float) -> FoundRoute:
        """To a molecule of the flask, with its usual ion and where it comes from."""
        role, ion = self._role(structure), usual_ion(species(structure).mol)
        return self.written(route, structure) | {
            "probability": probability,
            "adduct": ion.adduct,
            "mz": round(ion.mz, 5),
            "role": role,
            "leaves_main": self._departure(route) if role == "side product" and self.main else None,
        }

    def is_sound(self, route: FoundRoute) -> bool:
        return not route["doubts"] and set(route["lacks"]) <= set(self._assumed)

    def _role(self, smiles: str) -> ProductRole:
        key = neutral_key(smiles)
        if self.main and key == neutral_key(self.main.smiles):
            return "main product"
        if key in self.search.experiment.given:
            return "starting material"
        if key in self._at_main_end:
            return "by-product"
        return "intermediate" if key in self._on_main else "side product"

    def _departure(self, route: Route) -> Departure | None:
        steps = [edge for edge in route.edges() if edge.step]
        for number, edge in enumerate(steps, 1):
            before, after = (self.search.graph.states[state].molecules for state in (edge.source, edge.target))
            made = Counter(after) - Counter(before) - Counter(edge.added)
            if any(organic_size(molecule) and neutral_key(molecule) not in self._on_main for molecule in made):
                used = Counter(before) + Counter(edge.added) - Counter(after)
                return Departure(step=number, reactants=".".join(used.elements()))
        return None

    def _keys_in(self, state: int) -> set[str]:
        return set(map(neutral_key, self.search.graph.states[state].molecules))

    def _spell(self, edge: Edge) -> tuple[str, list[str]]:
        """The step in the whole flask, and its findings. Many routes share their first steps."""
        assert edge.step
        if (edge.source, edge.target) not in self._spelled:
            text = edge.step.step
            if aside := ".".join(self.search.graph.states[edge.source].aside):
                step = Step.parse(text)
                text = str(replace(step, reactants=f"{step.reactants}.{aside}", products=f"{step.products}.{aside}"))
            findings = edge.step.findings(self.search.experiment.predictor.rules)
            self._spelled[edge.source, edge.target] = text, [finding.message for finding in findings]
        return self._spelled[edge.source, edge.target]
