"""What a search answers. These are dictionaries, since scripts, jobs and `--json` all take them as they are."""

import json
from typing import Literal, TypedDict, final

Limit = Literal["found", "settled", "time", "memory", "depth", "branching"]
ProductRole = Literal["starting material", "main product", "by-product", "intermediate", "side product"]


class Departure(TypedDict):
    """Where a route first makes something that the main one does not."""

    step: int  # from 1
    reactants: str  # those that react in it


class SpectrumEntry(TypedDict):
    """A molecule, and how it shows in a spectrum."""

    structure: str
    formula: str | None
    adduct: str | None
    isotope: str | None  # such as `37Cl`, where the peak is not the monoisotopic one
    mz: float | None  # calculated
    error_ppm: float | None  # observed less calculated
    error_da: float | None
    stereo_open: bool  # the target defines a centre that the route does not


class FoundRoute(SpectrumEntry):
    target: str | None
    probability: float  # to a structure, of this route; otherwise of all routes to the molecule
    steps: list[str]
    probabilities: list[float]
    added: list[list[str]]  # what is put in before each step
    lacks: list[str]  # those of the additions that were never in the flask
    doubts: list[str]  # what a chemist would hold against it
    credible: bool  # False for a long shot at a mass or formula
    by_products: list[str]
    role: ProductRole | None
    leaves_main: Departure | None


class Candidate(SpectrumEntry):
    probability: float
    routes: int  # how many of the answer's lead to it


class TargetAnswer(TypedDict):
    target: str
    reached: bool  # for a mass or formula, by a credible candidate
    candidates: list[Candidate]
    nearest: list[FoundRoute]  # to a structure that was not reached
    intensity: float | None
    remark: str | None  # what the rest of a peak list says about it


@final
class Answer(TypedDict):
    id: str
    reactants: str
    routes: list[FoundRoute]
    no_reaction: float | None  # None where there are targets
    targets: list[TargetAnswer]
    limit: Limit
    ending: str
    cautions: list[str]
    model: str
    mixtures_tried: int
    seconds: float
    question: dict[str, object]


@final
class Refusal(TypedDict):
    """In place of the answer to a faulty question among many."""

    id: str
    routes: list[FoundRoute]
    error: str
    question: dict[str, object]


def identity(structure: str) -> SpectrumEntry:
    """With nothing else known."""
    return SpectrumEntry(
        structure=structure,
        formula=None,
        adduct=None,
        isotope=None,
        mz=None,
        error_ppm=None,
        error_da=None,
        stereo_open=False,
    )


def stepless_route(structure: str) -> FoundRoute:
    return FoundRoute(
        **identity(structure),
        target=None,
        probability=1,
        steps=[],
        probabilities=[],
        added=[],
        lacks=[],
        doubts=[],
        credible=True,
        by_products=[],
        role=None,
        leaves_main=None,
    )


def read_answer(text: str) -> Answer:
    """From a job's file. One that an earlier version wrote has fewer fields."""
    answer: Answer = {"no_reaction": None} | json.loads(text)
    answer["routes"] = [stepless_route("") | route for route in answer["routes"]]
    for target in answer["targets"]:
        target["nearest"] = [stepless_route("") | route for route in target["nearest"]]
        target["intensity"], target["remark"] = target.get("intensity"), target.get("remark")
    return answer
