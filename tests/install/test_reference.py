"""The API reference says what the source does."""

import runpy
from importlib import import_module

import pytest
from checkers import ROOT

SCRIPT = runpy.run_path(str(ROOT / "docs/make_api.py"))


def test_the_reference_is_current():
    is_current = SCRIPT["PAGE"].read_text(encoding="utf-8") == SCRIPT["reference"]()
    assert is_current, "Run: python docs/make_api.py"


@pytest.mark.parametrize("module", SCRIPT["MODULES"])
def test_it_has_every_public_name(module):
    section = SCRIPT["reference"]().split(f"\n## {module}\n")[1].split("\n## ")[0]
    assert [name for name in import_module(module).__all__ if f"`{name}`" not in section] == []
