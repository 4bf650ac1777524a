"""Next steps, and the probabilities of given ones, from a project's current models."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ..curate.checks.species import Rules, default_rules
from ..curate.checks.valence import impossible_atom
from ..curate.errors import CurlyarrowError, InvalidError, NotFoundError
from ..curate.molecules.electrons import has_unpaired_electron
from ..curate.molecules.smiles import plain_smiles, read_smiles, smarts
from ..curate.parallel import map_chunks
from ..curate.reagents.typed import read_flask
from ..curate.rows import AssessedRow, findings_of
from ..curate.steps.step import parse_reaction, reactants_of, split_mixture
from ..curate.vocabulary import Mode
from .evaluation.matching import is_recorded_outcome
from .familiarity import cautions
from .model import UNFOCUSED, Focus, Forecast, Model, Prediction, Proposal
from .presets import DEFAULT_KIND
from .registry import SavedModel, current_models
lazy from ..curate.draw.picture import draw_scores
lazy from .mechanistic.model import MechanisticModel
lazy from .mechanistic.sites import scores_by_atom

_CHUNK = 200  # mixtures: enough to sort into batches that need little padding
_loaded = lru_cache(8)(SavedModel.load)  # once in each process, whichever page, job or chunk asks


class MixtureResult(NamedTuple):
    reactants: str
    mode: str | None
    predictions: list[Prediction]
    error: str | None = None
    cautions: Sequence[str] = ()
    no_reaction: float | None = None  # None from a model that always proposes a step
    lacks: str | None = None  # what similar mixtures that react have besides, as SMILES


class Score(NamedTuple):
    probability: float | None
    instead: Prediction | None = None  # the model's first choice, if that is something else
    error: str | None = None


class Predictor:
    def __init__(
        self,
        root: Path | None,
        model: str = DEFAULT_KIND,
        device: str = "cpu",
        threshold: float | None = None,
        rules: Rules | None = None,
    ) -> None:
        """The CPU is the default: threads cannot share an MPS device, and each process would open a CUDA context."""
        self.saved = current_models(root, model)
        self._device, self._threshold = device, threshold
        self.rules = rules or default_rules()  # by which its steps are judged

    def model(self, mode: str) -> Model:
        self.require(mode)
        return _loaded(self.saved[mode], self._device, self._threshold)

    def require(self, mode: str | None) -> None:
        if mode and mode not in self.saved:
            kind = "a seq2seq" if mode == Mode.OVERALL else "such a"
            raise NotFoundError(f"There is no {mode} model of this kind: train {kind} model on {mode} steps.")

    def predict(self, mixtures: Iterable[str], top: int = 10, mode: Mode | None = None) -> Iterator[MixtureResult]:
        """One outcome per mixture, in order; one that cannot be read has an `error`."""
        self.require(mode)
        return self.in_chunks(partial(Predictor._predict, top=top, mode=mode), mixtures, _CHUNK)

    def in_chunks[Item, Result](
        self, work: Callable[[Predictor, list[Item]], list[Result]], items: Iterable[Item], size: int
    ) -> Iterator[Result]:
        """On all cores if there are many items, unless a GPU was asked for: RDKit takes as long as the networks."""
        if self._device in ("auto", "cpu"):
            return chain.from_iterable(map_chunks(partial(work, self), items, size))
        remaining = iter(items)
        return chain.from_iterable(work(self, chunk) for chunk in iter(lambda: list(islice(remaining, size)), []))

    def __getstate__(self) -> dict[str, object]:
        """A worker process loads its own models, on the CPU."""
        return vars(self) | {"_device": "cpu"}

    def _predict(self, texts: list[str], top: int, mode: Mode | None) -> list[MixtureResult]:
        outcomes: dict[int, MixtureResult] = {}
        plain: dict[int, str] = {}
        for i, text in enumerate(texts):
            try:
                plain[i] = self.read(text)
            except CurlyarrowError as error:
                outcomes[i] = MixtureResult(text, None, [], str(error))
        for i, (used, forecast) in zip(plain, self.forecast(list(plain.values()), top, mode), strict=True):
            predictions = [proposal.prediction(self.rules) for proposal in forecast.proposals]
            doubts = cautions(self.saved[used].card, plain[i])
            outcomes[i] = MixtureResult(texts[i], used, predictions, None, doubts, forecast.no_reaction, forecast.lacks)
        return [outcomes[i] for i in range(len(texts))]

    def read(self, text: str) -> str:
        """The mixture as models take it."""
        text = read_flask(text).smiles
        if Mode.OVERALL not in self.saved:
            return read_mixture(reactants_of(text))
        reactants, reagents = split_mixture(text)
        return f"{read_mixture(reactants)}>{reagents and read_mixture(reagents)}"

    def forecast(
        self, mixtures: Sequence[str], top: int, mode: Mode | None, focus: Focus = UNFOCUSED
    ) -> list[tuple[str, Forecast]]:
        """For each mixture as `read` gives it, the mode whose model was used, and its forecast."""
        modes, found = [mode or self.likely_mode(mixture) for mixture in mixtures], {}
        for used in set(modes):
            own = [mixture for mixture, its_mode in zip(mixtures, modes, strict=True) if its_mode == used]
            found[used] = iter(self.model(used).forecast(own, top, mode, focus))
        return [(used, next(found[used])) for used in modes]

    def score(self, rows: Iterable[AssessedRow]) -> Iterator[Score]:
        """For checked steps. One with an error is impossible, and one that cannot be read has no probability."""
        return self.in_chunks(Predictor._score, rows, _CHUNK)

    def _score(self, rows: list[AssessedRow]) -> list[Score]:
        scores: dict[int, Score] = {}
        by_mode: dict[str, list[int]] = {}
        for i, row in enumerate(rows):
            # The polar model can follow any path of electron pairs, a ring included.
            mode = Mode.POLAR if row["mode"] == Mode.PERICYCLIC and row["mode"] not in self.saved else row["mode"]
            if row["severity"] == "error":
                scores[i] = Score(0.0 if row["step"] else None, None, findings_of(row)[0].message)
            elif mode not in self.saved:
                scores[i] = Score(None, None, f"There is no {mode} model of this kind.")
            else:
                by_mode.setdefault(mode, []).append(i)
        for mode, places in by_mode.items():
            scores |= zip(places, score(self.model(mode), [rows[i]["step"] for i in places]), strict=True)
        return [scores[i] for i in range(len(rows))]

    def sites_picture(self, mixture: str, mode: str, proposals: Sequence[Proposal]) -> str | None:
        """The mixture with each atom's source and sink score, if the model has any."""
        if not isinstance(model := self.model(mode), MechanisticModel):
            return None
        mol = read_smiles(mixture)
        return draw_scores(mol, *(scores_by_atom(mol, role) for role in model.sites([mixture], [proposals])[0]))

    def likely_mode(self, mixture: str) -> str:
        if Mode.RADICAL in self.saved and len(self.saved) > 1 and any(map(_is_radical, mixture.split("."))):
            return Mode.RADICAL
        return next(mode for mode in Mode if mode in self.saved)


@lru_cache(4096)
def _is_radical(molecule: str) -> bool:
    if "[" not in molecule:  # outside brackets, an atom has all its hydrogens
        return False
    mol = read_smiles(molecule)
    unusual = mol.GetSubstructMatches(smarts("[!#6,!v4;!#8,!v2]"))
    return any(has_unpaired_electron(mol.GetAtomWithIdx(index)) for (index,) in unusual)


def read_mixture(smiles: str) -> str:
    mol = read_smiles(smiles)
    if found := impossible_atom(mol):
        raise InvalidError(f"In '{smiles[:60]}', {found[1]}")
    return plain_smiles(mol)


def score(model: Model, texts: Sequence[str], report: Callable[[float], None] = lambda done: None) -> list[Score]:
    """Each step's probability is that of its products, by whatever arrows."""
    scores = []
    for start in range(0, len(texts), _CHUNK):
        chunk = texts[start : start + _CHUNK]
        steps = list(map(parse_reaction, chunk))
        for step, proposals in zip(steps, model.reconsider(chunk, [step.mixture for step in steps]), strict=True):
            own = [proposal for proposal in proposals if is_recorded_outcome(step, proposal.products)]
            instead = proposals[0].prediction() if proposals and proposals[0] not in own[:1] else None
            scores.append(
                Score(max(sum(proposal.probability for proposal in own), model.least_probability(step)), instead)
            )
        report(len(scores) / len(texts))
    return scores
