import os

import pytest
from hypothesis import settings

from tests.support import NO_SHARED

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # thousands of processes would each compile our source anew


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test reads or writes the logs and caches of the person who runs it."""
    root = tmp_path_factory.mktemp("user")
    for name in ("XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(root / name.lower()))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests need, so a skip there is a failure."""
    report = yield
    if report.skipped and os.environ.get("BENCH_TEST_NO_SKIPS") and NO_SHARED not in str(report.longrepr):
        report.outcome = "failed"
    return report
