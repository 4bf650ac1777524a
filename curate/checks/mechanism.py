"""Whether the arrows are one step, and give the recorded products."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ..molecules.smiles import flat_spelling, plain_smiles, remapped
from ..molecules.stereo import has_stereo
from ..steps.arrows import Arrow, format_arrows
from ..steps.engine import ArrowError, push_each_way
from ..steps.paths import is_one_step
from ..steps.step import Step
from ..wording import listed
from .balance import check_balance
from .findings import Finding, refs
from .maps import check_product_maps
from .stereo import check_stereo
from .stereospecific import check_faces

_MAX_READINGS = 16


def check_outcome(step: Step, maps_are_sound: bool, light: bool) -> Iterator[Finding]:
    try:
        outcome = plain_smiles(step.outcome)
    except ArrowError as error:
        yield from check_balance(step)
        yield Finding(error.code, str(error), refs("reactants", map(step.reactant_mol.GetAtomWithIdx, error.atoms)))
        return
    if outcome != step.plain_products:
        yield from _explain_difference(step, outcome, light)
        return
    if has_stereo(step.outcome):
        yield from check_faces(step, step.outcome, light)
    if maps_are_sound:
        yield from check_product_maps(step)
    if outcome == step.plain_reactants:
        yield Finding("no-change", "The products are the same as the reactants.")


def _explain_difference(step: Step, outcome: str, light: bool) -> Iterator[Finding]:
    recorded = flat_spelling(remapped(step.product_mol, {}))[0]
    for reading in islice(push_each_way(step.reactant_mol, step.indexed_arrows), _MAX_READINGS):
        if flat_spelling(remapped(reading, {}))[0] == recorded:
            if has_stereo(reading) or has_stereo(step.product_mol):
                yield from (findings := list(check_stereo(step, reading)))
                if all(finding.code == "stereo-unpaired" for finding in findings):
                    yield from check_faces(step, reading, light)
            return
    yield from check_balance(step)
    given, written = Counter(outcome.split(".")), Counter(step.plain_products.split("."))
    extra, lacking = (" + ".join(molecules.elements()) for molecules in (given - written, written - given))
    if extra and lacking:
        message = f"The arrows give {extra}, not {lacking}."
    else:
        message = f"The arrows also leave {extra}." if extra else f"The arrows do not give {lacking}."
    yield Finding("wrong-products", message, refs("reactants", (step.reactant_atoms[n] for n in sorted(step.touched))))


def check_one_step(step: Step, outcome_is_right: bool) -> Iterator[Finding]:
    if len(step.arrows) == 1 or is_one_step(step.arrows):
        return
    groups: list[tuple[set[int], list[Arrow]]] = []
    for arrow in step.arrows:
        atoms = {*arrow.source, *arrow.target}
        linked = [group for group in groups if group[0] & atoms]
        groups = [group for group in groups if group not in linked]
        groups.append((atoms.union(*(g[0] for g in linked)), [a for g in linked for a in g[1]] + [arrow]))
    concerned = refs("reactants", (step.reactant_atoms[number] for number in sorted(step.touched)))
    if len(groups) > 1:
        parts = listed(format_arrows(arrows) for _, arrows in groups)
        message = f"The arrows {parts} share no atom, so they are {len(groups)} steps: enter them one by one."
        yield Finding("independent-steps", message, concerned)
    elif outcome_is_right:
        message = "The arrows do not follow one path, so this may be several steps; the chain model cannot learn it."
        yield Finding("branched-arrows", message, concerned)
