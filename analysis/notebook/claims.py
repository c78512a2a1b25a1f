"""Display published claims beside the values that a notebook computes."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

from IPython.display import display

from analysis.notebook.display import escape_markdown

HEADER = ("Published claim", "Published", "Ours", "Data behind ours", "Verdict")


@dataclass(frozen=True)
class Claim:
    """A published claim, its published and computed values, the kind of data, and the verdict."""

    claim: str
    published: str
    computed: str
    data: str
    verdict: str


def format_markdown_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """Return a Markdown table of `header` and `rows`, whose cells must already be Markdown."""
    column_names = list(header)
    lines = [column_names, ["---"] * len(column_names), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def show_claims(*claims: Claim) -> None:
    """Display `claims` as a table, and store them in the output's metadata for docs/claims.md."""
    rows = [list(astuple(claim)) for claim in claims]
    text = format_markdown_table(HEADER, (map(escape_markdown, row) for row in rows))
    display({"text/markdown": text, "text/plain": text}, metadata={"claims": rows}, raw=True)
