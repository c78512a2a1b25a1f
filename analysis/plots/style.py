"""The style of every figure, and the functions that render and save figures."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, cast

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which colour-blind readers can distinguish.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#222222", "#999999"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK, GREY, "#8C6D1F")
MARKERS = "os^Dv<>PXph"
METHOD_COLOURS = {
    "paper": ORANGE,
    "g-prior": GREEN,
    "hierarchical": BLUE,
    "hyper-g": PURPLE,
    "jzs": SKY,
}
DIVERGING = "RdBu_r"  # red for positive, white for 0, blue for negative
# Metadata that would make a figure's bytes differ between runs.
VOLATILE_METADATA = {"png": ["Software"], "pdf": ["CreationDate", "Creator", "Producer"]}

# Matplotlib's bundled font has no Japanese or Chinese glyphs. These are system fonts that do.
EAST_ASIAN_FONTS = (
    "Noto Sans CJK JP", "WenQuanYi Micro Hei", "Droid Sans Fallback", "IPAexGothic",
    "Hiragino Sans", "Hiragino Sans GB", "Arial Unicode MS", "Yu Gothic", "Microsoft YaHei",
)  # fmt: skip
FONTS = ["DejaVu Sans", *(f for f in EAST_ASIAN_FONTS if f in font_manager.get_font_names())]

RC_PARAMS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.family": FONTS,
    "font.size": 9.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,
}


def apply_style() -> None:
    """Set the style for the whole process. A notebook calls this once; library code never does."""
    mpl.rcParams.update(RC_PARAMS)


@contextmanager
def use_style() -> Iterator[None]:
    """Apply the style inside a `with` block or a decorated function, and then restore rcParams."""
    with mpl.rc_context(RC_PARAMS):
        yield


def create_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.4, 4.0), **options: Any
) -> tuple[Figure, Any]:
    """Return a figure of `size` inches and its `rows` × `columns` axes, unregistered with pyplot.

    `options` are passed to `Figure.subplots`.
    """
    figure = Figure(figsize=size, dpi=120, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def escape_label(text: object) -> str:
    r"""Return `text` escaped so that Matplotlib draws it verbatim.

    Dollar signs would start mathtext, and a legend drops a label that starts with `_`.
    A character that is missing from all `FONTS` becomes its code point, such as [92FC].

    >>> print(escape_label("$x_$"))
    \$x_\$
    """
    characters = (c if c.isascii() or _has_glyph(c) else f"[{ord(c):04X}]" for c in str(text))
    escaped = "".join(characters).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def _has_glyph(character: str) -> bool:
    fonts = (font_manager.get_font(font_manager.findfont(name)) for name in FONTS)
    return any(font.get_char_index(ord(character)) for font in fonts)


def assign_heat_styles(heats: Iterable[str]) -> dict[str, dict[str, str]]:
    """Return the `color` and `marker` keywords of each of `heats`, assigned in order of name."""
    return {
        heat: {"color": PALETTE[i % len(PALETTE)], "marker": MARKERS[i % len(MARKERS)]}
        for i, heat in enumerate(sorted(set(heats)))
    }


def render_images(
    figure: Figure, kind: str, formats: Iterable[str] = ("png", "pdf")
) -> dict[str, bytes]:
    """Label `figure` with the `kind` of its data, and return its file contents by format.

    `kind` is "published", "simulated", "measured" or "user-supplied", or a phrase made of them.
    `formats` holds "png", "pdf" or both.
    """
    footer_height = 0.18 / figure.get_figheight()
    font: dict[str, Any] = {"ha": "right", "size": 8, "style": "italic", "color": "#555555"}
    figure.text(0.995, footer_height / 4, _format_data_label(kind), **font)
    # One layout serves every format, and `savefig` then skips its own trial draw.
    figure.set_layout_engine("constrained", rect=(0, footer_height, 1, 1 - footer_height))
    cast(LayoutEngine, figure.get_layout_engine()).execute(figure)
    figure.set_layout_engine(None)
    buffers = {suffix: BytesIO() for suffix in formats}
    for suffix, buffer in buffers.items():
        figure.savefig(buffer, format=suffix, metadata=dict.fromkeys(VOLATILE_METADATA[suffix]))
    return {suffix: buffer.getvalue() for suffix, buffer in buffers.items()}


def save_figure(figure: Figure, name: str, kind: str, output_directory: str | Path = "") -> bytes:
    """Return the PNG of `render_images(figure, kind)`.

    With an `output_directory`, also write `name`.png and `name`.pdf there.
    """
    if not output_directory:
        return render_images(figure, kind, ["png"])["png"]
    images = render_images(figure, kind)
    Path(output_directory).mkdir(parents=True, exist_ok=True)
    for suffix, image in images.items():
        Path(output_directory, f"{name}.{suffix}").write_bytes(image)
    return images["png"]


def show_figure(
    figure: Figure, name: str, kind: str, output_directory: str | Path = "", alt: str = ""
) -> None:
    """Call `save_figure(figure, name, kind, output_directory)`, and display the PNG in a notebook.

    `alt` is the alternative text, by default `describe_figure(figure)`.
    """
    from IPython.display import display

    alt_text = f"{alt or describe_figure(figure)} {_format_data_label(kind)}."
    png = save_figure(figure, name, kind, output_directory)
    image = {"image/png": png, "text/plain": f"<Figure {name}>"}
    display(image, metadata={"figure": name, "image/png": {"alt": alt_text}}, raw=True)


def describe_figure(figure: Figure) -> str:
    """Return alternative text for `figure`: the title and the axis labels of each panel.

    >>> figure, axes = create_figure()
    >>> _ = axes.set(title="Isotherms", xlabel="Life (h)", ylabel="Stress (MPa)")
    >>> describe_figure(figure)
    'Isotherms: Stress (MPa) against Life (h).'
    """
    panels = []
    for axes in figure.axes:
        y_label = axes.get_ylabel() or figure.get_supylabel()
        x_label = axes.get_xlabel() or figure.get_supxlabel()
        labels = " against ".join(filter(None, [y_label, x_label]))
        panels.append(": ".join(filter(None, [axes.get_title(), labels])))
    return " ".join(f"{' '.join(text.split())}." for text in dict.fromkeys(panels) if text)


def _format_data_label(kind: str) -> str:
    return f"{kind[0].upper()}{kind[1:]} data"


def is_same_image(first: np.ndarray, second: np.ndarray) -> bool:
    """Return whether at most 5 pixels of two RGBA arrays in [0, 1] differ by over 0.1."""
    return first.shape == second.shape and (np.abs(first - second).max(axis=2) > 0.1).sum() <= 5
