"""Hashes that related steps share, so that duplicates are found by grouping and never by comparing pairs."""

from typing import NamedTuple

from rdkit.Chem import rdFingerprintGenerator

from ..molecules.likeness import resonance_key, species_key
from .identity import Identity, digest

CENTRE_RADIUS = 3
_MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=CENTRE_RADIUS, includeRedundantEnvironments=True)


class Relatives(NamedTuple):
    transformation_key: str  # the reacting molecules and their products, whatever the arrows
    reverse_key: str  # the transformation key that the reverse step has
    resonance_key: str  # the same in any resonance form
    family_key: str  # the same in any resonance form, as any stereoisomer and in either direction
    reactants_key: str  # all reactants, spectators included
    centre_key: str  # the arrows and everything within a few bonds of them


def relatives_of(identity: Identity) -> Relatives:
    sides = identity.core_reactants, identity.core_products
    before, after = ".".join(identity.keyed.core_reactants), ".".join(identity.keyed.core_products)
    forms = [".".join(sorted(map(resonance_key, side))) for side in sides]
    species = [".".join(sorted(map(species_key, side))) for side in sides]
    # Steps that only redraw one molecule, E and Z isomers, and racemates differ in nothing that a resonance form keeps.
    distinct = forms[0] == forms[1] or any(mark in before + after for mark in ("/", "\\", " and ", " or "))
    environments = _MORGAN.GetSparseCountFingerprint(identity.mol, fromAtoms=identity.centre).GetNonzeroElements()
    keys = Relatives(
        transformation_key=digest(before, after),
        reverse_key=digest(after, before),
        resonance_key=digest(before, after) if distinct else digest(*forms),
        family_key=digest(*sorted(species)),
        reactants_key=digest(*sorted(identity.keyed.core_reactants + identity.keyed.spectators)),
        centre_key=digest(identity.mechanism.partition(" ")[2], str(sorted(environments.items()))),
    )
    if identity.centre:
        return keys
    # An overall reaction is never an elementary step's duplicate, and has no centre to share.
    return Relatives(*(digest("overall", key) for key in keys._replace(centre_key=digest(*sorted(forms)))))
