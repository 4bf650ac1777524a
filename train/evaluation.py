"""Top-k accuracy: is the recorded outcome among the first k products predicted from the reactants alone?"""

from collections.abc import Callable, Sequence

from ..curate.molecules.smiles import flat_spelling, read_smiles
from ..curate.molecules.stereo import has_stereo
from ..curate.steps.step import Step
from .model import Model, Prediction

TOP_K = (1, 3, 5, 10)
_CHUNK = 256


def rank_of(step: Step, predictions: Sequence[Prediction]) -> int | None:
    """From 1. A prediction must agree with the recorded stereo wherever it gives any."""
    for rank, prediction in enumerate(predictions, 1):
        if prediction.products == step.plain_products or _same_but_less_stereo(prediction.products, step):
            return rank
    return None


def _same_but_less_stereo(products: str, step: Step) -> bool:
    if not has_stereo(step.product_mol):
        return False
    predicted, recorded = read_smiles(products), read_smiles(step.plain_products)
    same = flat_spelling(predicted)[0] == flat_spelling(recorded)[0]
    return same and bool(recorded.HasSubstructMatch(predicted, useChirality=True))


def top_k_accuracy(model: Model, texts: Sequence[str], report: Callable[[float], None]) -> dict[str, float]:
    ranks: list[int | None] = []
    for start in range(0, len(texts), _CHUNK):
        steps = [Step.parse(text) for text in texts[start : start + _CHUNK]]
        predicted = model.predict([read_smiles(step.plain_reactants) for step in steps], max(TOP_K))
        ranks += map(rank_of, steps, predicted)
        report(len(ranks) / len(texts))
    return {f"top{k}": sum(rank is not None and rank <= k for rank in ranks) / len(ranks) for k in TOP_K}
