"""The report's charts, as SVG."""

from collections.abc import Callable, Sequence
from io import StringIO
from typing import Any

import numpy as np
import polars as pl
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..card import CurvePoint
from .results import calibration

_BLUE, _ORANGE = "#0072b2", "#e69f00"
_STYLE: Any = {"svg.fonttype": "none", "text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


def _chart(draw: Callable[[Axes], object], size: tuple[float, float] = (4.4, 3.2), **labels: Any) -> str:
    with rc_context(_STYLE):
        figure, text = Figure(size, layout="tight"), StringIO()
        draw(figure.add_subplot(**labels))
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


def calibration_chart(results: pl.DataFrame) -> str:
    def draw(axes: Axes) -> None:
        bands = calibration(results)
        axes.plot((0, 1), (0, 1), ":", color="grey")
        axes.scatter(bands["confidence"], bands["top1"], 10 + 250 * bands["len"] / len(results), color=_BLUE)

    return _chart(draw, title="Calibration", xlabel="Probability of the first prediction", ylabel="Share right")


def curve_chart(name: str, members: Sequence[Sequence[CurvePoint]]) -> str:
    def draw(axes: Axes) -> None:
        for i, curve in enumerate(map(pl.DataFrame, members)):
            for column, colour, label in (("loss", _BLUE, "training"), ("carved_loss", _ORANGE, "early stopping")):
                if curve[column].count():
                    axes.plot(curve["updates"], curve[column], color=colour, label=None if i else label)
        axes.set_ylim(0)
        axes.legend(frameon=False)

    return _chart(draw, title=f"Learning curves: {name}", xlabel="Updates", ylabel="Loss")


def attention_chart(source: Sequence[str], target: Sequence[str], weights: NDArray[np.float32]) -> str:
    def draw(axes: Axes) -> None:
        axes.pcolormesh(range(len(source)), range(len(target)), weights, cmap="Blues", vmin=0)
        axes.set_xticks(range(len(source)), source, fontsize=7, rotation=90)
        axes.set_yticks(range(len(target)), target, fontsize=7)
        axes.invert_yaxis()

    return _chart(draw, (5.5, 4.5), title="Attention", xlabel="Input, reversed", ylabel="Output")


def embedding_chart(tokens: Sequence[str], vectors: NDArray[np.float32]) -> str:
    def draw(axes: Axes) -> None:
        points = np.linalg.svd(vectors - vectors.mean(0), full_matrices=False)[0][:, :2]
        axes.scatter(points[:, 0], points[:, 1], 8, color=_BLUE)
        for token, point in zip(tokens, points, strict=True):
            axes.annotate(token, point, (3, 2), textcoords="offset points", fontsize=8)

    return _chart(
        draw, (5.5, 4.5), title="The commonest tokens' embeddings", xlabel="First principal component", ylabel="Second"
    )
