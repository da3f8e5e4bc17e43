"""A pytest plugin, named in tools/suites.py, that shares out the slow files test by test."""

import pytest
from xdist.scheduler import LoadFileScheduling

# Their tests are independent. Any other file may share a kernel or a build, and stays whole.
SHARED_OUT = (
    "tests/browser/test_pages.py",
    "tests/browser/test_build.py",
    "tests/book/test_cells.py",
)


class Scheduling(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return nodeid if nodeid.startswith(SHARED_OUT) else super()._split_scope(nodeid)


@pytest.hookimpl(tryfirst=True)
def pytest_xdist_make_scheduler(config, log):
    return Scheduling(config, log) if config.getvalue("dist") == "loadfile" else None
