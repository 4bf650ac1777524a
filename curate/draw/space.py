"""A map of the ink in a drawing, so that whatever is added can find the clearest place."""

from typing import NamedTuple, TypeVar, cast

import numpy as np

from .layout import Costs, Points

Way = TypeVar("Way", complex, Points)

_CELL = 2  # pixels
_MARGIN = 130  # around the atoms; more than any label or arrow reaches
_HALO = 8  # pixels over which ink still makes a place crowded
_ON_TEXT = 8  # as bad as this many bonds
_STEPS = np.arange(-_HALO // _CELL, _HALO // _CELL + 1)
_KERNEL = np.maximum(0, 1 - np.hypot(_STEPS[:, None], _STEPS) * _CELL / _HALO)


class Box(NamedTuple):
    centre: complex
    half: complex  # of the width and of the height

    @classmethod
    def around(cls, points: Points) -> "Box":
        low, high = complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())
        return cls((low + high) / 2, (high - low) / 2)

    @property
    def corners(self) -> list[complex]:
        return [self.centre - self.half, self.centre + self.half]

    def grown(self, margin: float) -> "Box":
        return Box(self.centre, self.half + margin * (1 + 1j))

    def reach(self, way: Way, gap: float) -> Way:
        """How far it is from the centre to `gap` outside the box, whose corners are rounded as letters' are."""
        width, height = self.half.real + gap, self.half.imag + gap
        return cast(Way, (abs(way.real / width) ** 3 + abs(way.imag / height) ** 3) ** (-1 / 3))

    def samples(self) -> Points:
        across = np.linspace(-1, 1, int(self.half.real // 3) + 2) * self.half.real
        return np.asarray(self.centre + across + 1j * self.half.imag * np.array([[-1], [0], [1]])).ravel()


class Space:
    def __init__(self, atoms: Points) -> None:
        self._corner, far_corner = Box.around(atoms).grown(_MARGIN).corners
        size = (far_corner - self._corner) / _CELL
        self._grid = np.zeros((int(size.imag) + 1, int(size.real) + 1), np.float32)
        self._inked = [atoms]

    def _cells(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        cells, edge = (points - self._corner) / _CELL + (0.5 + 0.5j), _STEPS[-1]
        rows, columns = self._grid.shape
        return (
            np.minimum(np.maximum(cells.imag.astype(int), edge), rows - edge - 1),
            np.minimum(np.maximum(cells.real.astype(int), edge), columns - edge - 1),
        )

    def add_line(self, points: Points, weight: float = 1) -> None:
        """The points are a few pixels apart."""
        rows, columns = self._cells(points)
        cells = (rows[:, None, None] + _STEPS[:, None]) * self._grid.shape[1] + columns[:, None, None] + _STEPS
        halos = np.tile((weight * _KERNEL).astype(np.float32).ravel(), len(points))
        np.maximum.at(self._grid.ravel(), cells.ravel(), halos)
        self._inked.append(points)

    def add_text(self, box: Box) -> None:
        (top, bottom), (left, right) = self._cells(np.array(box.grown(_HALO).corners))
        centre = box.centre - self._corner
        beside = np.maximum(0, abs(np.arange(left, right + 1) * _CELL - centre.real) - box.half.real)
        above = np.maximum(0, abs(np.arange(top, bottom + 1) * _CELL - centre.imag) - box.half.imag)
        distance = np.hypot(above[:, None], beside)
        patch = self._grid[top : bottom + 1, left : right + 1]
        np.maximum(patch, np.where(distance < _CELL, _ON_TEXT, 1 - distance / _HALO), out=patch, casting="unsafe")
        self._inked.append(np.array(box.corners))

    def include(self, box: Box) -> None:
        """Makes room in the bounds for something that may be drawn over."""
        self._inked.append(np.array(box.corners))

    def crowding(self, points: Points) -> Costs:
        """For each point: 0 in the clear, 1 on a bond, and much more on text."""
        return np.asarray(self._grid[self._cells(points)])

    def bounds(self) -> Box:
        return Box.around(np.concatenate(self._inked))
