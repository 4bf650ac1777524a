"""The next step of a flask that has had later additions, each made once it had come to rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...curate.errors import CurlyarrowError, NotFoundError
from ...curate.vocabulary import Mode
from ..prediction import MixtureResult, Predictor
from .experiment import Experiment
from .question import Question
from .search import FOR_PRODUCTS, Search

_MAIN_SHARE = 0.5  # under which the user is told that the flask holds other things too


class Staged(NamedTuple):
    mixture: str
    share: float  # of the flask's contents

    @property
    def cautions(self) -> list[str]:
        if self.share >= _MAIN_SHARE:
            return []
        return [f"This is the likeliest mixture that the earlier stages leave, but only at {self.share:.0%}."]


def mixture_after(predictor: Predictor, question: Question) -> Staged:
    """The likeliest mixture, not worked up, at the moment when the last addition has gone in."""
    search = Search(Experiment(predictor, question), FOR_PRODUCTS).run()
    passing, states = search.shares.passing, search.graph.states
    arriving: dict[int, float] = defaultdict(float)
    for edges in search.graph.onward.values():
        for edge in edges:
            if states[edge.source].stage < states[edge.target].stage == len(question.then):
                arriving[edge.target] += float(passing[edge.source]) * edge.probability
    if not arriving:
        raise NotFoundError("The flask does not come to rest before the last addition: give it all as one flask.")
    likeliest = max(arriving, key=arriving.__getitem__)
    return Staged(states[likeliest].mixture, arriving[likeliest])


def predict_after(
    predictor: Predictor, flasks: Iterable[str], then: Sequence[str], top: int, mode: Mode | None
) -> Iterator[MixtureResult]:
    """As `Predictor.predict`. An outcome's reactants are the mixture after the last addition."""
    for flask in flasks:
        try:
            staged = mixture_after(predictor, Question(flask, mode=mode, then=then))
        except CurlyarrowError as error:
            yield MixtureResult(flask, None, [], str(error))
            continue
        (outcome,) = predictor.predict([staged.mixture], top, mode)
        yield outcome._replace(cautions=[*staged.cautions, *outcome.cautions])
