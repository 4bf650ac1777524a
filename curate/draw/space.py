"""A map of the ink in a drawing, so that whatever is added can find the clearest place."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np

from .layout import Costs, Points

_CELL = 2  # pixels
_MARGIN = 130  # around the atoms; more than any label or arrow reaches
_HALO = 8  # pixels over which ink still makes a place crowded
_ON_TEXT = 8  # as bad as this many bonds
_STEPS = np.arange(-_HALO // _CELL, _HALO // _CELL + 1)
_SAMPLES = (np.linspace(-1, 1, 5) + np.array([[-1j], [0], [1j]])).ravel()
_KERNEL = np.maximum(0, 1 - np.hypot(_STEPS[:, None], _STEPS) * _CELL / _HALO).astype(np.float32)


class Box(NamedTuple):
    centre: complex
    half: complex  # of the width and of the height

    @classmethod
    def around(cls, places: Points | Sequence[complex]) -> Box:
        points = np.asarray(places)
        low, high = complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())
        return cls((low + high) / 2, (high - low) / 2)

    @property
    def corners(self) -> list[complex]:
        return [self.centre - self.half, self.centre + self.half]

    def grown(self, margin: float) -> Box:
        return Box(self.centre, self.half + margin * (1 + 1j))

    def holds(self, point: complex) -> bool:
        offset = point - self.centre
        return abs(offset.real) <= self.half.real and abs(offset.imag) <= self.half.imag

    def reach[Way: (complex, Points)](self, way: Way, gap: float) -> Way:
        """How far it is from the centre to `gap` outside the box, whose corners are rounded as letters' are."""
        width, height = self.half.real + gap, self.half.imag + gap
        return cast(Way, (abs(way.real / width) ** 3 + abs(way.imag / height) ** 3) ** (-1 / 3))

    def samples(self) -> Points:
        return np.asarray(self.centre + self.half.real * _SAMPLES.real + 1j * self.half.imag * _SAMPLES.imag)


@lru_cache(maxsize=1024)
def _halo_of(half: complex) -> np.ndarray:
    """The cells that text of this size crowds, about its centre."""

    def outside(extent: float) -> np.ndarray:
        reach = int((extent + _HALO) / _CELL)
        return np.asarray(np.maximum(0, abs(np.arange(-reach, reach + 1)) * _CELL - extent))

    distance = np.hypot(outside(half.imag)[:, None], outside(half.real))
    return np.where(distance < _CELL, _ON_TEXT, 1 - distance / _HALO).astype(np.float32)


class Space:
    def __init__(self, atoms: Points) -> None:
        self._corner, far_corner = Box.around(atoms).grown(_MARGIN).corners
        size = (far_corner - self._corner) / _CELL
        self._grid = np.zeros((int(size.imag) + 1, int(size.real) + 1), np.float32)
        self._inked = [atoms]

    def _cells(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        cells, edge = points * (1 / _CELL) + (0.5 + 0.5j - self._corner / _CELL), _HALO // _CELL
        rows, columns = self._grid.shape
        return (
            np.minimum(np.maximum(cells.imag, edge), rows - edge - 1).astype(int),
            np.minimum(np.maximum(cells.real, edge), columns - edge - 1).astype(int),
        )

    def add_line(self, points: Points, weight: float = 1) -> None:
        """The points are a few pixels apart."""
        rows, columns = self._cells(points)
        cells = (rows[:, None, None] + _STEPS[:, None]) * self._grid.shape[1] + columns[:, None, None] + _STEPS
        halos = np.broadcast_to(np.float32(weight) * _KERNEL, cells.shape).ravel()
        np.maximum.at(self._grid.ravel(), cells.ravel(), halos)
        self._inked.append(points)

    def add_text(self, box: Box) -> None:
        halo, centre = _halo_of(box.half), (box.centre - self._corner) / _CELL
        top, left = round(centre.imag) - halo.shape[0] // 2, round(centre.real) - halo.shape[1] // 2
        patch = self._grid[top : top + halo.shape[0], left : left + halo.shape[1]]
        if patch.shape == halo.shape:
            np.maximum(patch, halo, out=patch)
        self.include(box)

    def include(self, box: Box) -> None:
        """Makes room in the bounds for something that may be drawn over."""
        self._inked.append(np.array(box.corners))

    def crowding(self, points: Points) -> Costs:
        """For each point: 0 in the clear, 1 on a bond, and much more on text."""
        return np.asarray(self._grid[self._cells(points)])

    def bounds(self) -> Box:
        return Box.around(np.concatenate(self._inked))
