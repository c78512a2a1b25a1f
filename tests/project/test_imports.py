"""Imports run one way, between the packages and inside `creep/`."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# A component may import from itself and from the layers before its own.
LAYERS = [
    {"errors", "arrays", "formatting"},
    {"schema"},
    {"units"},
    {"file_units"},
    {"selection", "regression"},
    {"reader"},
    {"creep.data"},
    {"creep.models"},
    {"creep"},
    {"plots"},
    {"notebook"},
    {"evaluation"},
    {"sakurai", "p92"},
    {"experiments"},
    {"command"},
]
DEPTH = {component: depth for depth, layer in enumerate(LAYERS) for component in layer}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(ROOT.glob("analysis/**/*.py"))
    if path != ROOT / "analysis" / "__init__.py"  # exports names from several layers
}
# Package → (the package in which its use is restricted, the only modules there that may import it)
RESTRICTED = {
    "analysis.reader": ("analysis.creep", ("analysis.creep.datasets",)),
    "analysis.creep.models.hierarchical": (
        "analysis.creep",
        ("analysis.creep.models.hierarchical", "analysis.creep.models.registry"),
    ),
}


def iter_imports(source):
    """Yield each module that `source` imports, at any depth. Ruff forbids relative imports."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else node.module


def get_component(module):
    path = module.split(".")[1:]
    return next((name for size in (2, 1) if (name := ".".join(path[:size])) in DEPTH), None)


def is_allowed(module, imported):
    if (top := imported.split(".")[0]) != "analysis":
        return top not in ("tools", "benchmarks", "tests")
    for package, (scope, importers) in RESTRICTED.items():
        if imported.startswith(package) and module.startswith(scope):
            return module.startswith(importers)
    source, target = get_component(module), get_component(imported)
    return target is not None and (target == source or DEPTH[target] < DEPTH[source])


def find_violations(module, source):
    return [imported for imported in iter_imports(source) if not is_allowed(module, imported)]


def test_modules_import_only_from_lower_layers():
    violations = {name: find_violations(name, path.read_text()) for name, path in MODULES.items()}
    assert {name: imported for name, imported in violations.items() if imported} == {}


def test_import_graph_is_acyclic():
    graph = {name: set(iter_imports(path.read_text())) for name, path in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) > set(MODULES)  # or a CycleError


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("p92.inputs", "import analysis.command.cli"),
        ("p92.inputs", "from analysis import fit_life"),
        ("p92.inputs", "from analysis.sakurai import published"),
        ("p92.inputs", "def run():\n    from tools.execute import execute_notebook"),
        ("creep.data.materials", "from analysis.creep.models.base import LifeModel"),
        ("creep.models.paper", "from analysis.creep.forecast import forecast"),
        ("creep.models.base", "from analysis.creep.models.hierarchical import stages"),
        ("creep.forecast", "from analysis.reader import read_tests"),
    ],
)
def test_forbidden_import_is_detected(module, source):
    assert find_violations(f"analysis.{module}", source)
