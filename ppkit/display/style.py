"""One look for every plot, and users' text drawn as it was written."""

import io
import warnings
from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's colour-blind-safe palette. Markers tell classes apart as well.
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, BLACK = PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7"),
    *("#56B4E9", "#D55E00", "#F0E442", "#000000"),
)
GREY = "#888888"
MARKERS = "o^sDvPX"
_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC", "PingFang SC"),
    *("Microsoft YaHei", "SimHei", "Hiragino Sans GB", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei"),
)


def use_style() -> None:
    """Set Matplotlib's defaults, with an installed CJK font as the fallback."""
    installed = font_manager.fontManager.get_font_names()
    settings: dict[Any, Any] = {
        "font.family": ["DejaVu Sans", *[name for name in _CJK_FONTS if name in installed][:1]],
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


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 3.8)) -> Axes:
    return ax or Figure(size, layout="constrained").subplots()


def png(figure: Any, dpi: int = 200) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=dpi)
    return buffer.getvalue()


def class_style(number: int) -> dict[str, Any]:
    return {"color": PALETTE[number % len(PALETTE)], "marker": MARKERS[number % len(MARKERS)]}


def can_draw(text: str) -> bool:
    """Do the current fonts hold every character?"""
    families = (font_manager.FontProperties(family=[name]) for name in mpl.rcParams["font.family"])
    fonts = [font_manager.get_font(font_manager.findfont(family)) for family in families]
    return all(any(font.get_char_index(ord(c)) for font in fonts) for c in set(text))


def literal(text: str, most: int = 32) -> str:
    """Shortened in the middle, and with no `$` left to start mathematics."""
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"
    return text.replace("$", r"\$")


def class_names(classes: Iterable[object]) -> list[str]:
    """Names to draw. If no font has their characters they are numbered, and the key is given."""
    names = [str(name) for name in classes]
    if can_draw("".join(names)):
        return [literal(name) for name in names]
    key = ", ".join(f"{i} = {name}" for i, name in enumerate(names, 1))
    warnings.warn(
        f"no installed font can draw the classes, so plots number them: {key}", stacklevel=1
    )
    return [f"class {i}" for i in range(1, len(names) + 1)]
