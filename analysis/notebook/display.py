"""Display text, tables and exported values in a form that nbval compares in full."""

import html
import re

import pandas as pd
from IPython.display import display


def display_text(text: str) -> None:
    """Display computed prose as one Markdown paragraph.

    Parameters
    ----------
    text
        Markdown. Pass any user-supplied part through `escape_markdown` first.
    """
    text = " ".join(text.split())
    display({"text/markdown": text, "text/plain": text}, raw=True)


def escape_markdown(text: object) -> str:
    r"""Return `text` with its Markdown, HTML and TeX metacharacters as character references.

    >>> print(escape_markdown("$x_ <b>"))
    &#36;x&#95; &lt;b&gt;
    """
    escaped = html.escape(str(text))
    return re.sub(r"[\\`*_$|\[\]~]", lambda match: f"&#{ord(match[0])};", escaped)


def show_table(
    table: pd.DataFrame | pd.Series, digits: int = 3, index: bool = True, name: str = ""
) -> None:
    """Display a table without truncating its rows or columns.

    Parameters
    ----------
    table
        The table to display.
    digits
        Number of significant digits of each float.
    index
        Whether to display the row labels.
    name
        If not empty, export the formatted rows, header first, as `export_values` does.
    """

    def format_float(value: float) -> str:
        return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value:.{digits}g}"

    def format_cell(value: object) -> str:
        if isinstance(value, tuple):
            return ", ".join(filter(None, map(str, value)))
        if isinstance(value, float):
            return "–" if pd.isna(value) else format_float(value)
        return str(value)

    frame = pd.DataFrame(table)
    options = {"float_format": format_float, "index": index, "na_rep": "–"}
    markup = frame.to_html(border=0, classes="tex2jax_ignore mathjax_ignore", **options)
    metadata = {}
    if name:
        header = [frame.index.name or ""] * index + list(frame.columns)
        rows = [header, *frame.itertuples(index=index)]
        metadata["values"] = {name: [list(map(format_cell, row)) for row in rows]}
    data = {"text/html": markup, "text/plain": frame.to_string(**options)}
    display(data, metadata=metadata, raw=True)


def export_values(**values: object) -> None:
    """Store named values in the cell's output, for the paper and the README's test.

    JupyterLab shows nothing. `analysis.notebook.outputs.read_exported_values` reads them.

    Parameters
    ----------
    **values
        Each is stored as `str(value)`, so format floats to the digits that should be printed.
    """
    formatted = {name: str(value) for name, value in values.items()}
    text = "\n".join(f"{name} = {value}" for name, value in formatted.items())
    data = {"text/html": "<!-- exported values -->", "text/plain": text}
    display(data, metadata={"values": formatted}, raw=True)
