"""The conditions of a search that users are offered. The command's options and the app's fields are made from these."""

from dataclasses import dataclass

from ..curate.vocabulary import Mode, Status


@dataclass(frozen=True)
class SearchFilter:
    name: str  # the field of `Query`, and the parameter in a page's address
    label: str
    help: str
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    flag: str = ""  # where it is not the name


TEXT = SearchFilter("text", "Text", "In the SMILES, tags, or anything that a source says.", "[TEXT]")
STRUCTURE_FILTERS = (
    SearchFilter("substructure", "Substructure", "SMILES or SMARTS.", "SMARTS"),
    SearchFilter(
        "scope",
        "Found in",
        "Where the substructure must be; by default the reactants.",
        choices=("reactants", "products", "centre"),
        flag="--in",
    ),
    SearchFilter("similar", "Similar to", "Reactants, or a whole step, to rank by.", "SMILES"),
)
CLASS_FILTERS = (
    SearchFilter("status", "Status", "By default pending, accepted or disputed.", choices=tuple(map(str, Status))),
    SearchFilter("mode", "Mode", "The kind of step.", choices=tuple(map(str, Mode))),
    SearchFilter("reaction_type", "Reaction type", "Such as 'proton transfer'.", flag="--type"),
    SearchFilter("orbital_pair", "Orbital pair", "Such as n_pi* or sigma_empty."),
)
RECORD_FILTERS = (
    SearchFilter("code", "Finding", "A finding's code."),
    SearchFilter("element", "Element", "An element's symbol."),
    SearchFilter("tag", "Tag", "A tag."),
    SearchFilter("mechanism", "Mechanism", "The steps of this mechanism.", "NAME"),
    SearchFilter("reviewer", "Reviewer", "Steps that this person has voted on or changed.", "NAME"),
)
