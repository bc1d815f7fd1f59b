"""One look for every plot, and users' text drawn as it was written."""

import io
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike
from pandas.api.typing import SeriesGroupBy

# Okabe and Ito's colour-blind-safe palette. Markers tell classes apart as well.
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, BLACK = PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7"),
    *("#56B4E9", "#D55E00", "#F0E442", "#000000"),
)
GREY = "#888888"
MARKERS = "o^sDvPX"
BESIDE: dict = {"loc": "upper left", "bbox_to_anchor": (1, 1)}  # a legend's place
_borrowed: list[str] = []  # fonts that some text needed


def use_style() -> None:
    """Set Matplotlib's defaults."""
    settings: dict = {
        "font.family": list(dict.fromkeys(["DejaVu Sans", *_borrowed])),
        "pdf.fonttype": 42,  # TrueType, which publishers ask for
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.titley": 1.0,  # placing it automatically is slow
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "figure.figsize": (6.4, 3.8),
        "figure.constrained_layout.use": True,
        "image.cmap": "cividis",
    }
    mpl.rcParams.update(settings)


def ink() -> str:
    """The colour of plain lines: black, or white under a dark style."""
    return mpl.rcParams["text.color"]


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 3.8)) -> Axes:
    return ax or Figure(size, layout="constrained").subplots()


def mean_and_spread(ax: Axes, groups: SeriesGroupBy, **look: Any) -> None:
    """Each group's mean at its key, with a bar of one standard deviation."""
    ax.errorbar(groups.mean().index, groups.mean(), groups.std().fillna(0), capsize=2.5, **look)


def draw_arrows(ax: Axes, names: Iterable, tips: np.ndarray, origin: ArrayLike = (0, 0)) -> None:
    """Each name runs outward from its arrow's tip, so that close arrows stay readable."""
    for name, (x, y) in zip(class_names(names, 16), tips, strict=True):
        tip, look = tuple(np.add(origin, (x, y))), {"arrowstyle": "->", "color": GREY}
        ax.annotate("", tip, tuple(np.ravel(origin)), arrowprops=look)
        text = ax.text(
            tip[0], tip[1], name, fontsize=7, va="center", ha="left" if x > 0 else "right"
        )
        angle = np.degrees(np.arctan2(y * np.sign(x), abs(x)))
        text.set(rotation=angle, rotation_mode="anchor", transform_rotates_text=True)


def png(figure: Figure, dpi: int = 200) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=dpi)
    return buffer.getvalue()


def pdf(figure: Figure) -> bytes:
    """For a paper, which has its own captions: so without the figure's heading."""
    for heading in figure.texts:
        heading.set_visible(heading.get_text() != figure.get_suptitle())
    with mpl.rc_context({"pdf.fonttype": 42}):
        figure.savefig(buffer := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return buffer.getvalue()


def class_style(number: int, **changes: object) -> dict:
    colour, marker = PALETTE[number % len(PALETTE)], MARKERS[number % len(MARKERS)]
    return {"color": colour, "marker": marker} | changes


def can_draw(text: str) -> bool:
    """Does some installed font hold each character? Those that are needed join the defaults."""
    missing = {ord(character) for character in text if not character.isascii()}
    for family in mpl.rcParams["font.family"]:
        missing -= _characters(font_manager.findfont(font_manager.FontProperties(family=[family])))
    while missing:
        name, path = max(_installed().items(), key=lambda font: len(missing & _characters(font[1])))
        if not missing & _characters(path):
            return False
        missing -= _characters(path)
        _borrowed.append(name)
        mpl.rcParams["font.family"] = [*mpl.rcParams["font.family"], name]
    return True


@cache
def _installed() -> dict[str, str]:
    """A file for each family. Matplotlib's own list misses fonts installed since it was made."""
    manager = font_manager.fontManager
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError, NotImplementedError):
            manager.addfont(path)
    fonts = sorted(manager.ttflist, key=lambda font: ("Sans" not in font.name, font.name))
    upright = (f for f in fonts if f.style == "normal" and f.weight in (400, 500, "normal"))
    return {font.name: font.fname for font in upright if not font.name.startswith("Last")}


@cache
def _characters(path: str) -> set[int]:
    return set(font_manager.get_font(path).get_charmap())


def literal(text: str, most: int = 32) -> str:
    """Shortened in the middle, and with no `$` left to start mathematics."""
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"
    return text.replace("$", r"\$")


def class_names(classes: Iterable[object], most: int = 32) -> list[str]:
    """Names to draw. If no font has their characters they are numbered, and the key is given."""
    names = [str(name) for name in classes]
    if can_draw("".join(names)):
        return [literal(name, most) for name in names]
    warnings.warn(class_key(names), stacklevel=1)
    return [f"class {i}" for i in range(1, len(names) + 1)]


def class_key(names: Iterable[object]) -> str:
    key = ", ".join(f"{i} = {name}" for i, name in enumerate(names, 1))
    return f"no installed font can draw the classes, so plots number them: {key}"
