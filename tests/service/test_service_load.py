import json
import subprocess
import sys

import pytest
from serving import EXAMPLES, made_up_texts


@pytest.mark.timeout(900)
def test_32_clients_meet_no_error_during_builds_and_memory_stays_flat(tmp_path):
    """The benchmark, on a small corpus. Its speeds are not judged here."""
    for number, text in enumerate(made_up_texts(60)):
        (tmp_path / f"{number}.txt").write_text(text)
    command = [sys.executable, EXAMPLES.parent / "benchmarks/serve_load.py", tmp_path, "--json"]
    command += ["--few", "32", "--no-passages"]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert result["errors"] == []
    assert result["rows"]["during builds"]["requests"] == 10_000
    assert result["builds"] >= 1
    assert result["megabytes"][-1] < result["megabytes"][1] + 20
