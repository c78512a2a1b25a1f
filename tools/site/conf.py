"""Sphinx configuration. The sources are the checkout's own files, with their committed outputs."""

import jupyter_server_mathjax.app

from tools.catalogue import NOTEBOOK_NAMES

project = html_title = "creep-select"
extensions = ["myst_nb", "tools.site.pages"]
root_doc = "README"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "data/README.md",
    "docs/*.md",
    *(f"notebooks/{name}.ipynb" for name in NOTEBOOK_NAMES),
]
exclude_patterns = [".*", "build", "venv"]

myst_enable_extensions = ["amsmath", "dollarmath", "html_image"]
myst_heading_anchors = 4
myst_dmath_double_inline = True
myst_update_mathjax = False
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
nb_code_prompt_show, nb_code_prompt_hide = "Show the code", "Hide the code"
smartquotes = False  # it would turn --out into a dash
suppress_warnings = ["misc.highlighting_failure"]

html_theme = "furo"
html_theme_options: dict[str, object] = {"top_of_page_buttons": []}
html_copy_source = False
html_show_copyright = False
html_use_index = False
html_css_files = ["site.css"]
# A priority under 500 loads the configuration before MathJax.
html_js_files = [("mathjax-config.js", {"priority": 100}), "tables.js"]

# Jupyter's copy of MathJax is served with the site, which therefore needs no network.
html_static_path = ["static", str(jupyter_server_mathjax.app.STATIC_ASSETS_PATH)]
mathjax_path = "MathJax.js?config=TeX-AMS-MML_HTMLorMML-full"
