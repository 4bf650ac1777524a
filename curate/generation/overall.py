"""Textbook overall reactions, each a change to one functional group."""

import random
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files

from rdkit import Chem
from rdkit.Chem import rdSubstructLibrary

from ..errors import InvalidError
from ..molecules.smiles import smarts
from ..steps.overall import prepared
from ..steps.step import OverallReaction
from .choices import Lists, filled, shuffled_choices, sites_in
from .substrates import reaction


@dataclass(frozen=True)
class ReactionType:
    name: str
    family: str
    change: str  # reaction SMARTS; alternatives are separated by spaces
    flask: str  # the other reactants, `>`, the reagents
    example: str  # a substrate, a space, and its product with each site's first substituent
    sites: Lists
    unless: str = ""  # SMARTS of substrates that react another way
    less_substituted: bool = False
    substrates: Sequence[str] = field(default=(), repr=False)  # those that have its group

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"substrates": ()}  # workers are given one at a time

    def choices(self, rng: random.Random) -> Iterator[dict[str, str]]:
        return shuffled_choices({"substrate": self.substrates, **self.sites}, rng)

    def make(self, choice: dict[str, str]) -> str:
        """Of several places to react, atom 1 takes the most substituted one."""
        substrate = Chem.MolFromSmiles(choice["substrate"])
        if self.unless and substrate.HasSubstructMatch(smarts(self.unless)):
            raise InvalidError("The substrate would react another way.")
        by_crowding: dict[int, set[str]] = {}
        for change in filled(self.change, choice).split():
            before, _, after = change.partition(">>")
            for (product,) in reaction(f"{before}>>({after})").RunReactants((substrate,)):
                first = next(a for a in product.GetAtoms() if a.GetPropsAsDict().get("old_mapno") == 1)
                crowding = substrate.GetAtomWithIdx(first.GetIntProp("react_atom_idx")).GetDegree()
                by_crowding.setdefault(crowding, set()).add(Chem.CanonSmiles(Chem.MolToSmiles(product)))
        products = by_crowding[(min if self.less_substituted else max)(by_crowding)]
        if len(products) > 1:
            raise InvalidError("The substrate would give a mixture.")
        partners, _, reagents = filled(self.flask, choice).partition(">")
        reactants = ".".join(filter(None, (choice["substrate"], partners)))
        return str(prepared(OverallReaction(reactants, products.pop(), reagents)))


def reaction_types(substrates: Sequence[str] = ()) -> list[ReactionType]:
    tables = tomllib.loads(files(__package__).joinpath("overall.toml").read_text("utf-8"))
    lists, library = tables.pop("sites"), rdSubstructLibrary.SubstructLibrary()
    for smiles in substrates:
        library.AddMol(Chem.MolFromSmiles(smiles))

    def fitting(changes: str) -> list[str]:
        groups = [smarts(change.partition(">>")[0]) for change in changes.split() if substrates]
        found = {index for group in groups for index in library.GetMatches(group, maxResults=len(substrates))}
        return [substrates[index] for index in sorted(found)]

    return [
        ReactionType(
            name, family, sites=sites_in(fields["flask"], lists), substrates=fitting(fields["change"]), **fields
        )
        for family, types in tables.items()
        for name, fields in types.items()
    ]
