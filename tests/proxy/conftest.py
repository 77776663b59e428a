from contextlib import closing

import pytest

from tests.proxy.rig import Rig


@pytest.fixture
def rig(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with closing(Rig(tmp_path)) as rig:
        yield rig


@pytest.fixture
def ends(rig):
    """A proxy on stdio, its client, and its server."""
    proxy = rig.front()
    return proxy, proxy.client, rig.server()
