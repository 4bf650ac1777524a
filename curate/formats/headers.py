"""The names that a table of steps gives its columns."""

from collections.abc import Iterable

from .cells import plain_name

_ALIASES = {
    "reaction": "reaction rxn smirks reaction_smiles rxn_smiles smirks_and_arrow_codes mech_smi mechsmiles step smiles "
    "rsmi reactions mapped_rxn mapped_reaction reactants_reagents_production",
    "arrows": "arrows arrow arrow_code arrow_codes arrow_pushing",
    "reactants": "reactants reactant",
    "products": "products product",
    "source": "source electron_source",
    "sink": "sink electron_sink",
    "split": "split splits data_split dataset_split split_name split_type train_test train_val_test train_test_split",
    "conditions": "conditions condition",
    "citation": "citation reference ref",
    "notes": "notes note comment comments",
    "mechanism": "mechanism mechanism_name",
    "licence": "licence license",
    "step_number": "step_number step_no step_index",
}
_CANONICAL = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}

NAMED_METADATA = ("conditions", "citation", "notes", "mechanism", "step_number", "overall", "tags", "origin", "licence")
# Columns of curlyarrow's own exports that are worked out afresh on import.
DERIVED = ("id", "key", "core_key", "family_key", "mode", "orbital_pair", "reaction_type", "status", "inferred")


def column_name(header: str) -> str:
    return _CANONICAL.get(plain_name(header), plain_name(header))


def known_names(cells: Iterable[str]) -> set[str]:
    return set(map(column_name, cells)) & {*_ALIASES, *NAMED_METADATA}


def is_header(cells: Iterable[str]) -> bool:
    names = known_names(cells)
    return "reaction" in names or {"reactants", "products"} <= names
