"""The steps that the Makefile calls: running the notebooks, and building the paper and the site."""

import sys

# nbformat imports jsonschema, which then spends about 2 s building this optional parser of IRIs.
# No notebook is validated with it, so mark it as unavailable.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
