import ast
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest
from checkers import mypy_errors, pyright_errors

from slabwork import PipelineError, SlabError

CHAINS = Path(__file__).parent / "typed" / "chains.py"


@pytest.fixture(params=["own stages", "contract"])
def program(request, tmp_path):
    if request.param == "own stages":
        return CHAINS
    return Path(shutil.copy(request.getfixturevalue("shared") / "typing" / "contract.py", tmp_path))


def marked(path):
    return {number for number, line in enumerate(path.read_text().splitlines(), 1) if line.endswith("# rejected")}


@pytest.mark.parametrize("errors", [mypy_errors, pyright_errors])
def test_exactly_the_marked_lines_are_errors(program, errors):
    assert set(errors(program)) == {(program.name, line) for line in marked(program)}


def test_the_run_time_check_agrees(program, monkeypatch):
    monkeypatch.setitem(sys.modules, "typed", module := ModuleType("typed"))
    lines, refused, wanted = program.read_text().splitlines(), set(), set()
    for statement in ast.parse(program.read_text()).body:
        line = statement.lineno
        if line in marked(program):
            if (program != CHAINS and ">>" not in lines[line - 1]) or lines[line - 1].startswith("wants_"):
                continue  # Not a chain: plain functions and fields are the checkers' alone.
            wanted.add(line)
        elif program != CHAINS and lines[line - 1].startswith("assert_type"):
            continue  # The contract's stages add empty layers.
        try:
            exec(compile(ast.Module([statement], []), program, "exec"), vars(module))
        except (PipelineError, SlabError):
            refused.add(line)
    assert refused == wanted
    assert len(wanted) > 10
