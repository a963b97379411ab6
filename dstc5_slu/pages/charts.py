"""Line charts, described as plain data and drawn by matplotlib."""

import base64
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dstc5_slu.terminal import printable

_COLOURS = ("#1f5fbf", "#c9690a", "#178066", "#8a4fb8")
_INK, _GREY, _GRID = "#1c2430", "#5c6675", "#e4e8ee"
_PANEL_INCHES = 3.7, 2.8
_MOST_DOTS = 20
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": _INK,
    "text.parse_math": False,  # a speaker's name may hold dollar signs
    "axes.edgecolor": _GRID,
    "axes.labelcolor": _GREY,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.wspace": 0.07,
    "figure.constrained_layout.hspace": 0.1,
    "grid.color": _GRID,
    "xtick.color": _GREY,
    "ytick.color": _GREY,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "dstc5_slu",  # the same figures give the same file
}


@dataclass(frozen=True)
class Line:
    """A curve, or one large dot if it has a single point."""

    name: str
    x: Sequence[float]
    y: Sequence[float]


@dataclass(frozen=True)
class Panel:
    title: str
    x_name: str
    lines: list[Line]
    y_name: str = ""
    chosen_x: float | None = None  # gets a dashed upright
    legend: bool = False


def draw(rows: list[list[Panel]], file_type: str = "svg") -> bytes:
    """Returns an SVG or PNG file that holds a grid of panels."""
    import matplotlib.style  # slow, and no check of input needs it
    from matplotlib.figure import Figure

    width, height = _PANEL_INCHES
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width * len(rows[0]), height * len(rows)), layout="constrained")
        grid = figure.subplots(len(rows), len(rows[0]), squeeze=False)
        for axes, panel in zip(grid.flat, (panel for row in rows for panel in row), strict=True):
            _draw_panel(axes, panel)
        file = io.BytesIO()
        figure.savefig(file, format=file_type, dpi=160, metadata={"Date": None})
    return file.getvalue()


def data_url(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _draw_panel(axes: Any, panel: Panel) -> None:
    axes.set_prop_cycle(color=_COLOURS)
    for line in panel.lines:
        dot = 8 if len(line.x) == 1 else 4 if len(line.x) <= _MOST_DOTS else 0
        axes.plot(line.x, line.y, "o" if len(line.x) == 1 else "o-", ms=dot, label=line.name)
    if all(isinstance(x, int) for line in panel.lines for x in line.x):
        axes.locator_params("x", integer=True, min_n_ticks=1, nbins=11)
    if panel.chosen_x is not None:
        axes.axvline(panel.chosen_x, color=_GREY, linestyle="--", linewidth=1, zorder=1.8)
    axes.set(title=printable(panel.title), xlabel=panel.x_name, ylabel=panel.y_name)
    if panel.legend:
        axes.legend(fontsize=8)
