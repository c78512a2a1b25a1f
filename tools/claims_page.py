"""Generate the page of published claims, and the index of both papers, from executed notebooks."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from analysis.notebook.claims import Claim, format_markdown_table
from analysis.notebook.display import escape_markdown
from analysis.notebook.outputs import read_output_metadata

SAKURAI, P92 = "Sakurai et al. 2021", "The P92 study of 2019"
P92_NOTEBOOK = "08"
ITEM_KINDS = ("Fig.", "Table", "Eq.")
# "The posterior (Eqs. 6b, 10 and 11; Fig. 3)": a heading that ends in items of the paper.
HEADING = re.compile(r"(?m)^#{2,4} ((?:\d+\. )?(.+) \(((?:Figs?\.|Tables?|Eqs?\.) [^()]+)\))$")
INTRODUCTION = """\
# The two papers: claims and index

Each paper's claims stand beside our values, followed by an index of its figures, tables and
equations. Neither paper prints its data, so the kind of data behind our value matters:

- **published**: the paper's printed numbers alone, or what can be inferred from them.
- **simulated**: lives drawn from a known model. Lives drawn from the Mo-only model select that
  model, so agreement shows only that the paper is consistent with itself.
- **measured**: tests on other steels.
- **user-supplied**: the table given to `make study`.

`make accept` and `make study` generate this page from the notebooks."""


def render_claims_page(paths: Sequence[Path], page_directory: Path) -> str:
    """Return the page as Markdown: a summary, then the claims and the index of each paper.

    Parameters
    ----------
    paths
        Executed notebooks.
    page_directory
        The directory of the page, to which its links are relative.
    """
    summary, sections = [], []
    for paper in (SAKURAI, P92):
        links = {
            path: Path(os.path.relpath(path, page_directory)).as_posix()
            for path in sorted(paths)
            if path.name.startswith(P92_NOTEBOOK) == (paper == P92)
        }
        if not links:
            continue
        claims = [
            (Claim(*map(escape_markdown, row)), f"[{path.name[:2]}]({link})")
            for path, link in links.items()
            for rows in read_output_metadata(path, "claims")
            for row in rows
        ]
        summary += _summarise_claims(paper, [claim for claim, _ in claims])
        header = ["Claim", "Verdict", "Published", "Ours", "Data", "Notebook"]
        rows = [[c.claim, c.verdict, c.published, c.computed, c.data, link] for c, link in claims]
        sections += [f"## {paper}", format_markdown_table(header, rows)]
        sections += [f"### Index: {paper}", _render_index(links)]
    summary_table = format_markdown_table(["Paper", "Data", "Verdicts, with counts"], summary)
    return "\n\n".join([INTRODUCTION, "## Summary", summary_table, *sections]) + "\n"


def _summarise_claims(paper: str, claims: list[Claim]) -> list[list[str]]:
    """Return a row of verdict counts for each kind of data, with simulated data last."""
    verdicts: dict[str, Counter[str]] = {}
    for claim in sorted(claims, key=lambda claim: claim.data.startswith("simulated")):
        verdicts.setdefault(claim.data, Counter())[claim.verdict] += 1
    link = f"[{paper}](#{_make_anchor(paper)})"
    return [
        [link, data, "; ".join(f"{verdict} ({count})" for verdict, count in counts.most_common())]
        for data, counts in verdicts.items()
    ]


def _render_index(links: dict[Path, str]) -> str:
    counterparts: dict[tuple[str, str], list[str]] = {}
    for path, link in links.items():
        for heading, title, items in HEADING.findall(_read_markdown(path)):
            text = f"[{path.name[:2]}: {title}]({link}#{_make_anchor(heading)})"
            for item in parse_items(items):
                counterparts.setdefault(item, []).append(text)
    # Right-justified numbers sort numerically, and Fig. S1 follows Fig. 7.
    items = sorted(counterparts, key=lambda item: (ITEM_KINDS.index(item[0]), item[1].rjust(3)))
    rows = [[" ".join(item), "; ".join(counterparts[item])] for item in items]
    return format_markdown_table(["In the paper", "Notebook and section"], rows)


def parse_items(text: str) -> list[tuple[str, str]]:
    """Return the kind and number of each distinct figure, table and equation named in `text`.

    >>> [" ".join(item) for item in parse_items("Eqs. 3–5, 6b and 6c; Fig. S1")]
    ['Eq. 3', 'Eq. 4', 'Eq. 5', 'Eq. 6', 'Fig. S1']
    """
    items = []
    for prefix, numbers in re.findall(r"(Fig|Table|Eq)((?:(?!Fig|Table|Eq).)*)", text):
        kind = next(kind for kind in ITEM_KINDS if kind.startswith(prefix))
        for first, last in re.findall(r"(S?\d+)[a-f]?(?:(?:[–-]| to )(\d+))?", numbers):
            expanded = map(str, range(int(first), int(last) + 1)) if last else [first]
            items += [(kind, number) for number in expanded]
    return list(dict.fromkeys(items))


def _read_markdown(path: Path) -> str:
    cells = json.loads(path.read_bytes())["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")


def _make_anchor(heading: str) -> str:
    """Return the anchor that GitHub and MyST give to `heading`."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
