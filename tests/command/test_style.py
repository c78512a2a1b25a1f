"""The figure style is applied only on request."""

import subprocess
import sys

import matplotlib as mpl

from analysis.plots.style import RC_PARAMS, use_style


def test_import_leaves_rc_params_unchanged():
    code = (
        "import matplotlib as m; before = m.rcParams.copy(); "
        "import analysis.plots.life, analysis.plots.selection; "
        "exit(dict.__ne__(m.rcParams, before))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_use_style_restores_rc_params():
    with mpl.rc_context({"font.size": 30}):
        with use_style():
            assert mpl.rcParams["font.size"] == RC_PARAMS["font.size"]
        assert mpl.rcParams["font.size"] == 30
