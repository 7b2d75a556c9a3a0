import ast
import re
from pathlib import Path

import pytest
from checkers import ROOT, mypy_errors, pyright_errors

from slabwork import PipelineError

CHAINS = Path(__file__).parent / "typed" / "model_chains.py"
LINES = enumerate(CHAINS.read_text().splitlines(), 1)
MARKED = {number: line.partition("# rejected:")[2].strip() for number, line in LINES if "# rejected:" in line}


@pytest.mark.parametrize("errors", [mypy_errors, pyright_errors])
def test_wrong_orders_are_type_errors(errors):
    assert set(errors(CHAINS)) == {(CHAINS.name, line) for line in MARKED}


def test_the_run_time_check_agrees():
    names, refused = {}, {}
    for statement in ast.parse(CHAINS.read_text()).body:
        try:
            exec(compile(ast.Module([statement], []), CHAINS, "exec"), names)
        except PipelineError as error:
            refused[statement.lineno] = str(error)
    assert refused.keys() == MARKED.keys()
    assert all(MARKED[line].partition(" ")[2] in message for line, message in refused.items())


def test_the_plugin_rewords_those_errors_and_changes_no_verdict(tmp_path):
    (settings := tmp_path / "mypy.ini").write_text(
        f"[mypy]\nplugins = slabwork.mypy_plugin\nfollow_imports = silent\ncache_dir = {ROOT / '.mypy_cache/plugin'}\n"
        "[mypy-numba.*,scipy.*,spacy.*,torch.*,transformers.*,pyspark.*]\nfollow_imports = skip\n"
    )
    found = {line: message for (_, line), message in mypy_errors(CHAINS, "--config-file", settings).items()}
    assert found.keys() == MARKED.keys()
    for line, words in MARKED.items():
        assert re.fullmatch(rf"{words or 'Unsupported operand'}.*\[operator\]", found[line])
