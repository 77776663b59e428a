import pytest

from tests.harness.runs.bench import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
