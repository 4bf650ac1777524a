"""What the peaks of a list say about each other: which are isotope peaks, and whether an ion's pattern is there."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from ...curate.molecules.adducts import Ion
from ...curate.molecules.isotopes import Isotopologue, isotope_pattern
from .targets import Mass

_CARBON_13, _HEAVY_HALOGEN = 1.00335, 1.9975  # Da; 37Cl and 81Br are within 0.5 mDa of the second
_MOST_CARBON_13_PER_DA = 0.0108 / 12  # were the ion all carbon
_HALOGEN_PATTERNS = {
    "one Cl": 0.32,
    "two Cl": 0.64,
    "one Br, or three Cl": 0.97,
    "one Br and one Cl": 1.29,
    "two Br": 1.95,
}
_CROWDED = 50  # Da within tolerance of some peak: a tenth of a usual scan
_LEEWAY = 1.6  # the factor by which a measured ratio may be out
_TELLING = 0.2  # a ratio from which an isotope peak is plain to see
_WITHOUT_ITS_PARENT = 0.2  # who lists an isotope peak mostly lists the monoisotopic one too
_WITHOUT_ITS_ISOTOPES = 0.02  # a list that has other isotope peaks may still have been pruned by hand
_UNEXPECTED_NEIGHBOUR = 0.1  # a halogen's M+2 could also be another compound


class Fit(NamedTuple):
    weight: float  # by which the line's own is multiplied
    doubt: str | None = None  # what the intensities hold against it
    is_refuted: bool = False


class Spectrum:
    def __init__(self, peaks: Sequence[Mass]) -> None:
        self._peaks = sorted(peaks, key=lambda peak: peak.value)
        self._values = [peak.value for peak in self._peaks]
        self._weakest = min((peak.intensity for peak in peaks if peak.intensity), default=0)
        # Feature tables have had their isotope peaks taken out, so that a missing one proves nothing.
        self._has_isotopes = any(map(self.as_isotope_peak, peaks))

    def near(self, mz: float, tolerance: float) -> Mass | None:
        found = self._peaks[bisect_left(self._values, mz - tolerance) : bisect_right(self._values, mz + tolerance)]
        return min(found, key=lambda peak: abs(peak.value - mz), default=None)

    def confirms(self, mz: float, tolerance: float) -> bool:
        """Whether it is listed, in a list that is not so crowded that anything would be."""
        return 2 * tolerance * len(self._peaks) < _CROWDED and bool(self.near(mz, tolerance))

    def as_isotope_peak(self, peak: Mass) -> str | None:
        """In words, if its place and intensity fit another peak's, whatever that is."""
        if not peak.intensity:
            return None
        parent = self.near(peak.value - _CARBON_13, peak.tolerance)
        if (
            parent
            and parent.intensity
            and peak.intensity <= _LEEWAY * _MOST_CARBON_13_PER_DA * parent.value * parent.intensity
        ):
            return f"Fits the 13C peak of {parent.text}."
        parent = self.near(peak.value - _HEAVY_HALOGEN, peak.tolerance)
        if parent and parent.intensity:
            ratio = peak.intensity / parent.intensity
            halogens = min(_HALOGEN_PATTERNS, key=lambda name: abs(_HALOGEN_PATTERNS[name] - ratio))
            if _agree(ratio, _HALOGEN_PATTERNS[halogens]):
                return f"Fits the M+2 peak of {parent.text}, with {halogens}."
        return None

    def fit(self, peak: Mass, ion: Ion, isotopologue: Isotopologue) -> Fit:
        """Of the claim that the peak is this line of the ion."""
        return self._of_isotope_peak(peak, ion, isotopologue) if isotopologue.rare else self._of_parent(peak, ion)

    def _of_isotope_peak(self, peak: Mass, ion: Ion, isotopologue: Isotopologue) -> Fit:
        parent = self.near(ion.mz, peak.tolerance)
        if not parent or parent is peak:
            return Fit(isotopologue.ratio * _WITHOUT_ITS_PARENT)
        if not (peak.intensity and parent.intensity):
            return Fit(isotopologue.ratio * (1 if self.confirms(ion.mz, peak.tolerance) else _WITHOUT_ITS_PARENT))
        found, expected = peak.intensity / parent.intensity, _expected(ion, isotopologue.shift, peak.tolerance)
        if _agree(found, expected):
            return Fit(isotopologue.ratio / expected)
        return Fit(isotopologue.ratio, f"It is {found:.0%} of {parent.text}, where {expected:.0%} is expected.", True)

    def _of_parent(self, peak: Mass, ion: Ion) -> Fit:
        if not peak.intensity or not self._has_isotopes:
            return Fit(1)
        expected = _expected(ion, _HEAVY_HALOGEN, peak.tolerance)
        neighbour = self.near(ion.mz + _HEAVY_HALOGEN / abs(ion.charge), peak.tolerance)
        if neighbour and neighbour.intensity is None:
            return Fit(1)
        found = ((neighbour and neighbour.intensity) or 0) / peak.intensity
        if expected >= _TELLING and expected > _LEEWAY * max(found, self._weakest / peak.intensity):
            if not neighbour:
                return Fit(_WITHOUT_ITS_ISOTOPES, f"No M+2 peak is listed, where {expected:.0%} is expected.")
            return Fit(1, f"Its M+2 peak is {found:.0%} of it, where {expected:.0%} is expected.", True)
        return Fit(_UNEXPECTED_NEIGHBOUR if found >= max(_TELLING, _LEEWAY * expected) else 1)


def _expected(ion: Ion, shift: float, tolerance: float) -> float:
    """The ratio to the monoisotopic peak of all the lines that are not resolved from this one."""
    unresolved = max(tolerance * abs(ion.charge), 0.002)  # Da, which takes in 37Cl and 81Br alike
    return sum(line.ratio for line in isotope_pattern(ion.elements) if abs(line.shift - shift) <= unresolved)


def _agree(found: float, expected: float) -> bool:
    return expected / _LEEWAY <= found <= expected * _LEEWAY
