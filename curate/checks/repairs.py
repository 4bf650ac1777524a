"""Proposing a mended step."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..errors import CurlyarrowError
from ..inference.infer import infer_step
from ..molecules.smiles import remapped, write_smiles
from ..steps.step import Step
from .maps import arrows_are_placed

# The arrows and the molecules agree, so only the products' spelling needs redoing.
_BOOKKEEPING = {"map-repeated", "map-missing", "map-element", "map-unpaired", "map-mismatch"}
_BOOKKEEPING |= {"stereo-changed", "stereo-retained", "stereo-inverted", "stereo-addition", "stereo-elimination"}


def candidate_repairs(step: Step, codes: set[str]) -> Iterator[Step]:
    """Likeliest first. Wrong arrows between balanced sides are redrawn; otherwise the arrows decide the products."""
    if "independent-steps" in codes:
        return
    ways = (_products_from_arrows, infer_step) if codes <= _BOOKKEEPING else (infer_step, _products_from_arrows)
    for repair in filter(None, (way(step) for way in ways)):
        yield replace(repair, stereo_groups=step.stereo_groups)


def _products_from_arrows(step: Step) -> Step | None:
    if arrows_are_placed(step):
        used = {step.reactant_atoms[number].GetIdx(): number for number in step.touched}
        with suppress(CurlyarrowError):
            return Step.from_arrows(write_smiles(remapped(step.reactant_mol, used)), step.arrows)
    return None
