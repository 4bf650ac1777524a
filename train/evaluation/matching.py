"""Is a prediction the recorded outcome?"""

from collections.abc import Iterable

from ...curate.molecules.smiles import flat_spelling, read_smiles
from ...curate.molecules.stereo import has_stereo
from ...curate.steps.step import Reaction


def is_recorded_outcome(step: Reaction, products: str) -> bool:
    """A prediction may leave stereo open, but must agree with the record wherever it gives any."""
    if products == step.plain_products or not has_stereo(step.product_mol):
        return products == step.plain_products
    predicted, recorded = read_smiles(products), read_smiles(step.plain_products)
    same = flat_spelling(predicted)[0] == flat_spelling(recorded)[0]
    return same and bool(recorded.HasSubstructMatch(predicted, useChirality=True))


def rank_of(step: Reaction, products: Iterable[str]) -> int | None:
    """From 1."""
    return next((rank for rank, smiles in enumerate(products, 1) if is_recorded_outcome(step, smiles)), None)
