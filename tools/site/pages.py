"""A Sphinx extension that adapts the README and the notebooks, and adds the downloads."""

import ast
import re
import shutil
import subprocess
from base64 import b64decode
from hashlib import sha256
from pathlib import Path

import nbformat
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger

from tools.catalogue import READING_ORDER, get_notebook_path
from tools.paper import ROOT, compile_paper

FIRST_MANUAL_PAGES = ("docs/claims", "docs/your-data", "docs/reading-files", "docs/teaching")
DISPLAY_STATEMENTS = ("display_text(", "style.show_figure(", "figure = ", "alt = ")
PAPER_LINK = '<a href="paper.pdf">Read the paper (PDF)</a>'
ARCHIVE_LINK = '<a href="creep-select.zip">Download the project (zip)</a>'


def render_front_page(readme: str, pages: set[str], links: list[str]) -> str:
    """Return the README's Markdown with the site's additions.

    Parameters
    ----------
    readme
        The README. The downloads go before its first command, and the routes after that section.
    pages
        Sphinx's names of all pages, for the menu.
    links
        HTML links to the downloads.
    """
    before_code, fence, after_code = readme.partition("```")
    *opening, lead_in = before_code.rstrip().split("\n\n")
    first_section, *sections = re.split(r"(?m)^(?=## )", fence + after_code)
    notebooks = [page for name in READING_ORDER if (page := f"notebooks/{name}") in pages]
    manual = [page for page in FIRST_MANUAL_PAGES if page in pages]
    manual += sorted(pages - {"README", *notebooks, *manual}, key=lambda p: (p[:4] != "docs", p))
    return "\n\n".join(
        [
            *opening,
            f'<p class="downloads">{" ".join(links)}</p>',
            f"(getting-started)=\n{lead_in}",
            first_section,
            Path(__file__).with_name("routes.md").read_text(encoding="utf-8"),
            *sections,
            _render_menu("Notebooks, in reading order", notebooks),
            _render_menu("Manual", manual),
        ]
    )


def _render_menu(caption: str, pages: list[str]) -> str:
    return "\n".join(["```{toctree}", ":hidden:", f":caption: {caption}", "", *pages, "```"])


def render_notebook_page(text: str, name: str) -> str:
    """Return the JSON `text` of notebook `name` with a download link, and display code folded."""
    notebook = nbformat.reads(text, as_version=4)
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        tags = cell.metadata.setdefault("tags", [])
        if "exercise" in tags:
            tags.append("remove-output")
        elif re.search(r"show_claims\(|export_values\(", cell.source) or _is_display_code(
            cell.source
        ):
            tags.append("hide-input")
    download = (
        f"{{download}}`Download this notebook <{name}.ipynb>`. To run it and have your answers "
        "checked, {ref}`set the project up <getting-started>` and use `make lab`."
    )
    title, _, body = notebook.cells[0].source.partition("\n")
    notebook.cells[0].source = f"{title}\n\n```{{container}} download-note\n{download}\n```\n{body}"
    return nbformat.writes(notebook)


def _is_display_code(code: str) -> bool:
    """Return whether over two thirds of `code` formats text or draws a figure."""
    tree = ast.parse(code)
    statements = (ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.stmt))
    length = sum(len(text) for text in statements if text.startswith(DISPLAY_STATEMENTS))
    return length > 2 / 3 * len(ast.unparse(tree))


def _transform_source(app: Sphinx, page: str, source: list[str]) -> None:
    if page == "README":
        links = [PAPER_LINK, ARCHIVE_LINK] if _is_git_checkout(app) else [PAPER_LINK]
        source[0] = render_front_page(source[0], app.env.found_docs, links)
    elif page.startswith("notebooks/"):
        source[0] = render_notebook_page(source[0], Path(page).name)


def _add_metadata(app: Sphinx, tree: nodes.document) -> None:
    """Add each image's alt text, which MyST-NB drops, and a notebook's name as search keywords."""
    path, alt_by_checksum = Path(app.env.doc2path(app.env.docname)), {}
    if path.suffix == ".ipynb":
        tree.append(nodes.meta(name="keywords", content=", ".join(path.stem.split("_")[1:])))
        for cell in nbformat.read(path, as_version=4).cells:
            for output in cell.get("outputs", []):
                if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                    alt_by_checksum[sha256(b64decode(output.data["image/png"])).hexdigest()] = alt
    for image in tree.findall(nodes.image):
        image["alt"] = image.get("alt") or alt_by_checksum.get(Path(image["uri"]).stem, "")
        if not image["alt"]:
            getLogger(__name__).warning("A figure has no alt text.", location=image)


def _wrap_equations(app: Sphinx, tree: nodes.document) -> None:
    """Delimit equations with an environment here. In the `split` that Sphinx adds, a tag fails."""
    for equation in tree.findall(nodes.math_block):
        if r"\begin{" in equation.astext() and not equation.get("nowrap"):
            equation[:] = [nodes.Text(rf"\[{equation.astext()}\]")]
            equation["nowrap"] = equation["no-wrap"] = True


def _is_git_checkout(app: Sphinx) -> bool:
    """The archive holds committed files only, so that no private file of a user is published."""
    return (app.srcdir / ".git").exists()


def _add_files(app: Sphinx, error: Exception | None) -> None:
    if error is not None:
        return
    shutil.copy(app.outdir / "README.html", app.outdir / "index.html")
    notebook_paths = [ROOT / get_notebook_path(name) for name in READING_ORDER]
    compile_paper(notebook_paths, app.outdir / "paper.pdf")
    if _is_git_checkout(app):
        options = ["--prefix=creep-select/", f"--output={app.outdir / 'creep-select.zip'}"]
        subprocess.run(["git", "archive", *options, "HEAD"], cwd=app.srcdir, check=True)


def setup(app: Sphinx) -> None:
    """Connect this extension's handlers to the events of `app`."""
    app.connect("source-read", _transform_source)
    app.connect("doctree-read", _add_metadata)
    app.connect("doctree-read", _wrap_equations)
    app.connect("build-finished", _add_files)
