"""The wheel, built from the sdist, works outside the checkout and from a folder that cannot be written."""

import json
import os
import subprocess
import sys
import tarfile
import zipfile

import pytest
from checkers import ROOT

USER_PROGRAM = """\
from slabwork import Slab, pipeline
from slabwork.stages.text import MakeTerms, Tokenize
pipeline(Slab[str]) >> Tokenize() >> MakeTerms()
pipeline(Slab[str]) >> MakeTerms()
"""


def build(target, source, out):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", target, "-d", out], cwd=source, check=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    build("sdist", ROOT, folder)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as sdist:
        sdist.extractall(folder / "source", filter="data")
    build("wheel", next((folder / "source").iterdir()), folder)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


@pytest.fixture
def outside(site, tmp_path):
    """Options for a process that finds the wheel's files first."""
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return {"cwd": tmp_path, "env": variables | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}}


def files_in(package):
    paths = (path.relative_to(package) for path in package.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts and not path.name.startswith(".")}


def test_the_wheel_holds_the_whole_package_and_nothing_else(site):
    assert files_in(site / "slabwork") == files_in(ROOT / "slabwork")
    assert {path.suffix or path.name for path in site.iterdir()} == {"slabwork", ".dist-info"}


def test_both_applications_run(slabwork, outside):
    slabwork("lsa", "build", ROOT / "examples/notes", "--out", "model", "--rank", 6, **outside)
    hit = slabwork("lsa", "search", "model", "failing disks", "--top", 1, "--json", **outside).stdout
    assert json.loads(hit)["id"] == "disk-failure.txt"
    facts = slabwork("sla", "extract", ROOT / "examples/slas/norvale-storage.md", "--json", **outside).stdout
    assert json.loads(facts)["provider"] == "Norvale"


def test_a_users_mypy_sees_the_types(outside):
    (outside["cwd"] / "user.py").write_text(USER_PROGRAM)
    output = subprocess.run([sys.executable, "-m", "mypy", "--strict", "user.py"], capture_output=True, **outside)
    errors = [line.split(":")[:2] for line in output.stdout.decode().splitlines() if ": error:" in line]
    assert errors == [["user.py", "4"]]


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache is elsewhere on other systems")
@pytest.mark.parametrize("has_home", [True, False])
def test_kernels_compile_where_the_install_cannot_be_written(site, outside, has_home):
    # A file in a folder's place stops even root.
    for source in (site / "slabwork").rglob("__init__.py"):
        (source.parent / "__pycache__").touch()
    home = outside["cwd"] / "home"
    home.mkdir() if has_home else home.touch()
    outside["env"] |= {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    program = (
        "import logging; logging.basicConfig(level='INFO'); from slabwork import Slab;"
        "from slabwork.stages.text import Token, Tokenize;"
        "assert len(Tokenize().annotate(Slab[str]('word ' * 9000))[Token]) == 9000"
    )

    def messages():
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, **outside)
        assert done.returncode == 0, done.stderr
        return done.stderr

    if has_home:
        assert "Compiling kernels. Later runs reuse them." in messages()
        assert messages() == ""
    else:
        assert "set NUMBA_CACHE_DIR" in messages()
