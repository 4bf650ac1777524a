"""Which of a sample's components a peak, a neutral mass or a formula can be, and whether that is credible."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ...curate.molecules.adducts import Ion, is_among
from ...curate.molecules.isotopes import Isotopologue, isotope_pattern, with_heavy_halogens
from ...curate.molecules.masses import monoisotopic_mass, written_formula
from ...curate.molecules.smiles import plain_smiles
from .mixtures import Route
from .products import Component
from .results import SpectrumEntry, identity
from .species import species
from .spectrum import Fit, Spectrum
from .targets import Composition, Mass, Targets

# A search meets thousands of molecules, so something fits any rough mass. That needs a weight which grows with its
# tolerance, where an accurate one fixes the formula. benchmarks/flasks.py measures how often chance is called credible.
_ACCURATE = 0.01  # Da
_CREDIBLE_IF_ACCURATE, _CREDIBLE_PER_DA, _ALWAYS_CREDIBLE = 2e-6, 0.006, 0.01
_LONG_SHOT = 0.05  # of the credible weight, under which a fit is not worth listing
_PROTONATION_STATE = 0.01  # the prior of an ion as the flask holds it, which its neutral form's adducts stand for
_BESIDE_ITS_USUAL_ION = 0.3  # the prior of any adduct of a molecule whose [M+H]+ or [M-H]- is listed too
_USUAL_ADDUCTS = ("[M+H]+", "[M-H]-")


class Assignment(NamedTuple):
    component: Component
    route: Route
    identity: SpectrumEntry
    weight: float  # its amount, times the prior of the ion, times the fit of its isotopes
    isotopes: Fit = Fit(1)


class _Line(NamedTuple):
    mz: float
    component: Component
    form: str
    ion: Ion
    prior: float
    isotopologue: Isotopologue


def credible_weight(target: Mass | Composition) -> float:
    if isinstance(target, Composition) or target.tolerance < _ACCURATE:
        return _CREDIBLE_IF_ACCURATE
    return min(_CREDIBLE_PER_DA * target.tolerance, _ALWAYS_CREDIBLE)


class Sample:
    """Each method gives the likeliest first, with one assignment for each component."""

    def __init__(self, components: Sequence[Component], targets: Targets) -> None:
        self.spectrum = Spectrum(targets.peaks)
        self._targets = targets
        self._components = [each for each in components if each.amount >= _LONG_SHOT * _CREDIBLE_IF_ACCURATE]

    def with_formula(self, target: Composition) -> list[Assignment]:
        found = (
            Assignment(component, route, _named(form), component.amount)
            for component in self._components
            for form, route in _forms(component).items()
            if species(form).formula == target.formula
        )
        return _ranked(found, target)

    def with_mass(self, target: Mass) -> list[Assignment]:
        found = (
            Assignment(component, component.route, _measured(component.smiles, "M", mass, target), component.amount)
            for mass, component in self._neutral_masses
            if abs(mass - target.value) <= target.tolerance
        )
        return _ranked(found, target)

    def at_peak(self, peak: Mass) -> list[Assignment]:
        first = bisect_left(self._lines, peak.value - peak.tolerance, key=lambda line: line.mz)
        last = bisect_right(self._lines, peak.value + peak.tolerance, key=lambda line: line.mz)
        least = _LONG_SHOT * credible_weight(peak)
        lines = (line for line in self._lines[first:last] if line.component.amount >= least)
        return _ranked((self._assigned(peak, line) for line in lines), peak)

    def _assigned(self, peak: Mass, line: _Line) -> Assignment:
        usual = (ion for ion in species(line.form).ions if ion.adduct in _USUAL_ADDUCTS and ion != line.ion)
        is_corroborated = any(self.spectrum.confirms(ion.mz, peak.tolerance) for ion in usual)
        prior = max(line.prior, _BESIDE_ITS_USUAL_ION) if is_corroborated else line.prior
        fit = self.spectrum.fit(peak, line.ion, line.isotopologue)
        named = _measured(line.form, line.ion.adduct, line.mz, peak)
        if line.isotopologue.rare:
            named["structure"] = plain_smiles(with_heavy_halogens(species(line.form).mol, line.isotopologue))
            named["isotope"] = line.isotopologue.name
        route, odds = _forms(line.component)[line.form], prior * fit.weight
        if peak.tolerance >= _ACCURATE:  # the rarer ions of a flask's main contents would explain one mass in six
            odds *= odds
        return Assignment(line.component, route, named, line.component.amount * odds, fit)

    @cached_property
    def _neutral_masses(self) -> list[tuple[float, Component]]:
        neutral = (each for each in self._components if not species(each.smiles).formula.charge)
        return [(monoisotopic_mass(species(each.smiles).mol), each) for each in neutral]

    @cached_property
    def _lines(self) -> list[_Line]:
        least = _LONG_SHOT * min(map(credible_weight, self._targets.peaks))
        lines = (line for each in self._components if each.amount >= least for line in self._lines_of(each))
        return sorted(lines, key=lambda line: line.mz)

    def _lines_of(self, component: Component) -> Iterator[_Line]:
        for form in _forms(component):
            for ion in species(form).ions:
                if is_among(ion, self._targets.adducts):
                    prior = ion.prior if form == component.smiles else _PROTONATION_STATE
                    if ion.adduct in self._targets.adducts:  # the user expects it
                        prior = max(prior, _BESIDE_ITS_USUAL_ION)
                    for line in isotope_pattern(ion.elements):
                        yield _Line(ion.mz + line.shift / abs(ion.charge), component, form, ion, prior, line)


def _forms(component: Component) -> dict[str, Route]:
    """The worked-up one, and then the most plentiful of each other charge."""
    by_charge = {species(component.smiles).formula.charge: (component.smiles, component.route)}
    for form, route in component.forms.items():
        by_charge.setdefault(species(form).formula.charge, (form, route))
    return dict(by_charge.values())


def _named(smiles: str) -> SpectrumEntry:
    return identity(smiles) | {"formula": written_formula(species(smiles).mol)}


def _measured(smiles: str, adduct: str, calculated: float, target: Mass) -> SpectrumEntry:
    error = target.value - calculated
    return _named(smiles) | {
        "adduct": adduct,
        "mz": round(calculated, 5),
        "error_ppm": round(1e6 * error / target.value, 1),
        "error_da": round(error, 5),
    }


def _ranked(found: Iterable[Assignment], target: Mass | Composition) -> list[Assignment]:
    best: dict[str, Assignment] = {}
    for assignment in sorted(found, key=lambda each: (each.isotopes.is_refuted, -each.weight)):
        if assignment.weight >= _LONG_SHOT * credible_weight(target):
            best.setdefault(assignment.component.smiles, assignment)
    return list(best.values())
