"""`from backend_fixture import backend` runs a test on threads and on processes."""

import pytest

from slabwork.backends import backend_named


@pytest.fixture(scope="module", params=["local", "processes"])
def backend(request):
    """Two workers, which the tests of a module share."""
    if request.param == "processes":
        pytest.importorskip("multiprocess")
    with backend_named(request.param, 2) as started:
        yield started
