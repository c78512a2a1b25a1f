"""pyproject.toml, requirements.txt and environment.yml agree."""

import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = [name for extra in PROJECT["optional-dependencies"].values() for name in extra]
DECLARED = [*PROJECT["dependencies"], *EXTRAS]


def test_conda_environment_matches_pyproject():
    environment = yaml.safe_load((ROOT / "environment.yml").read_text())
    expected = {
        *(name.replace("typst", "typst-py") for name in DECLARED),
        "pip",
        f"python{PROJECT['requires-python']}",
    }
    assert set(environment["dependencies"]) == expected
    assert environment["channels"] == ["conda-forge", "nodefaults"]


def test_citation_version_matches_pyproject():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == PROJECT["version"]


def test_every_package_is_pinned_within_its_bounds():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    for declared in map(Requirement, DECLARED):
        versions = [str(p.specifier).removeprefix("==") for p in pins if p.name == declared.name]
        assert versions, declared.name
        assert all(version in declared.specifier for version in versions), declared.name
