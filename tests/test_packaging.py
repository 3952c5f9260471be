"""On each platform, pip is asked only for what has a wheel there."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]


def allows(package, version, platform, machine):
    listed = map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["jit"])
    here = {"sys_platform": platform, "platform_machine": machine, "python_version": "3.11"}
    asked = [r for r in listed if r.name == package and (not r.marker or r.marker.evaluate(here))]
    return bool(asked) and all(version in requirement.specifier for requirement in asked)


@pytest.mark.parametrize(
    ("platform", "machine", "expected"),
    [
        ("linux", "x86_64", [True, True, True]),
        ("win32", "AMD64", [True, True, True]),
        ("darwin", "arm64", [True, True, True]),
        ("darwin", "x86_64", [True, True, False]),
        ("win32", "ARM64", [False, False, False]),
        ("emscripten", "wasm32", [False, False, False]),
    ],
)
def test_compiled_dependencies(platform, machine, expected):
    wheels = [("pygraphviz", "2.0.4"), ("llvmlite", "0.45.1"), ("llvmlite", "0.46.0")]
    assert [allows(*wheel, platform, machine) for wheel in wheels] == expected
