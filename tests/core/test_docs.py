"""The Python in the README, the manual and `examples/` runs, and passes the type checker."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from checkers import ROOT, mypy_errors

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))
BLOCK = re.compile(r"^(<!-- not run.*\n)?```python\n((?s:.*?))^```", re.M)
REJECTED = "# rejected"
OPTIONAL = {"Processes": "multiprocess", "Mpi": "mpi4py", "Spark": "pyspark", "Spacy": "spacy", "sklearn": "sklearn"}


def program_of(page):
    return "\n".join(code for not_run, code in BLOCK.findall(page.read_text()) if not not_run)


PROGRAMS = {
    **{f"page_{page.stem.replace('-', '_')}.py": program_of(page) for page in PAGES if program_of(page)},
    **{f"example_{example.name}": example.read_text() for example in EXAMPLES},
}


def missing_for(program):
    return [module for word, module in OPTIONAL.items() if word in program and not find_spec(module)]


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_runs(name, tmp_path):
    if missing := missing_for(PROGRAMS[name]):
        pytest.skip(f"{name} needs {', '.join(missing)}")
    if "Spacy" in PROGRAMS[name] and not (os.environ.get("SLABWORK_SPACY_MODEL") or find_spec("en_core_web_sm")):
        pytest.skip(f"{name} needs en_core_web_sm, installed or at $SLABWORK_SPACY_MODEL")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = tmp_path / (name if name.startswith("page_") else name.replace("example_", "examples/", 1))
    script.write_text("\n".join(line for line in PROGRAMS[name].splitlines() if REJECTED not in line))
    result = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_only_the_lines_marked_as_rejected_are_type_errors(tmp_path):
    pages = {name: program for name, program in PROGRAMS.items() if name.startswith("page_")}
    pages = {name: program for name, program in pages.items() if not missing_for(program)}
    for name, program in pages.items():
        (tmp_path / name).write_text(program)
    errors = {
        place: why for place, why in mypy_errors(*(tmp_path / name for name in pages)).items() if place[0] in pages
    }
    lines = {(name, n): line for name, program in pages.items() for n, line in enumerate(program.splitlines(), 1)}
    assert set(errors) == {place for place, line in lines.items() if REJECTED in line}, errors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!\w+:)([^)#\s]+)", re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text()))
    assert [link for link in links if not (page.parent / link).exists()] == []
