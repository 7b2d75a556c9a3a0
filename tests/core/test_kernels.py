import subprocess
import sys
from pathlib import Path

from slabwork import kernels


def test_the_core_tests_pass_with_interpreted_kernels():
    folder = Path(__file__).parent
    files = [folder / name for name in ("test_span_queries.py", "test_strings.py", "test_lsa_numbers.py")]
    options = [
        "-q",
        "-n0",
        "--interpret-kernels",
        "-p",
        "no:cacheprovider",
        "-k",
        "not solver",
        "-W",
        "error::RuntimeWarning",
    ]
    result = subprocess.run([sys.executable, "-m", "pytest", *options, *files], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert kernels.patience_seconds <= 0  # So this process tested the compiled ones.


def test_the_package_and_its_help_load_no_heavy_library():
    program = (
        "import sys, slabwork, slabwork.cli; slabwork.cli.parser().format_help();"
        "print(*{'numpy', 'numba', 'scipy', 'pydantic', 'rdflib', 'pyarrow', 'lxml', 'fastapi'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
