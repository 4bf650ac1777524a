"""Checks that suit an overall reaction, whose by-products and work-up may be left out."""

from collections.abc import Iterator

from ..steps.step import OverallReaction
from ..wording import listed
from .balance import census
from .findings import Finding
from .valence import check_octets, impossible_atom

_FROM_WORK_UP = {"H", "O"}


def check_overall(reaction: OverallReaction) -> Iterator[Finding]:
    yield from check_octets(reaction)
    if found := impossible_atom(reaction.reagent_mol):
        yield Finding("octet", f"In the reagents, {found[1]}")
    if set(reaction.products.split(".")) <= {*reaction.reactants.split("."), *reaction.reagents.split(".")}:
        yield Finding("no-change", "Every product is already among the reactants and reagents.")
    made, *given = (set(census(mol)[0]) for mol in (reaction.product_mol, reaction.reactant_mol, reaction.reagent_mol))
    if missing := sorted(made.difference(_FROM_WORK_UP, *given)):
        yield Finding("unsourced-element", f"The products have {listed(missing)}, but no reactant or reagent does.")
