"""A missing extra gives a line that installs it."""

import json
import shlex
import sys
import tomllib

import pytest
from checkers import ROOT

from slabwork import Slab, SlabworkError, extras, pipeline
from slabwork.stages import lsa, nlp

DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


def test_every_extra_can_be_required():
    assert set(DECLARED) <= set(extras.MODULES)


@pytest.mark.parametrize(
    ("installer", "origin", "command"),
    [
        ("pip", {"dir_info": {}}, [sys.executable, "-m", "pip", "install"]),
        ("uv", {"vcs_info": {}}, ["uv", "pip", "install", "--python", sys.executable]),
        ("uv", {"dir_info": {}}, ["uv", "--directory", "/my work", "pip", "install", "--python", sys.executable]),
    ],
)
def test_the_line_suits_the_installer_and_names_the_extras_own_packages(
    installer, origin, command, tmp_path, monkeypatch
):
    (record := tmp_path / "slabwork-1.dist-info").mkdir()
    needs = ["numpy>=2", "matplotlib>=3.9; extra == 'plot'", "spacy>=3.8; extra == 'spacy'"]
    (record / "METADATA").write_text("Name: slabwork\n" + "".join(f"Requires-Dist: {need}\n" for need in needs))
    (record / "INSTALLER").write_text(f"{installer}\n")
    (record / "direct_url.json").write_text(json.dumps({"url": "file:///my%20work", **origin}))
    monkeypatch.syspath_prepend(tmp_path)
    assert shlex.split(extras.install_line("plot")) == [*command, "matplotlib>=3.9"]


@pytest.mark.parametrize(
    ("extra", "use"),
    [
        ("sklearn", lambda: lsa.LsaTransformer),
        ("spacy", lambda: (pipeline(Slab[str]) >> nlp.TokenizeWithSpacy(model="absent"))(Slab[str]("A text."))),
        ("huggingface", lambda: (pipeline(Slab[str]) >> nlp.ClassifyTokens(model="absent"))(Slab[str]("A text."))),
    ],
)
def test_a_feature_names_its_extra(extra, use, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(SlabworkError, match=rf"(?s)the {extra} extra.*pip install"):
        use()
