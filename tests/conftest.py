import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from slabwork import kernels

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")
    parser.addoption("--interpret-kernels", action="store_true", help="run kernels as Python on small inputs")


def pytest_configure(config):
    # Or the order of the tests would decide which form of a kernel each one meets.
    kernels.patience_seconds = float("inf") if config.getoption("--interpret-kernels") else 0


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def shared():
    """The folder of public samples beside the checkout, which is not part of the project."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the samples in ../shared")
    return folder


@pytest.fixture(scope="session")
def slabwork():
    """Runs the command in a fresh process, and checks its exit status and that it shows no traceback."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "slabwork", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run
