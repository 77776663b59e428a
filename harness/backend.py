"""Name the Wright that --backend and --wright choose."""

import os
import shutil
import sys
from typing import Literal

from proxy.errors import InputError
from proxy.subject import Wright

BackendName = Literal["wright", "builtin"]

# Neither the working folder nor PYTHONPATH may put another `workshop` in the place of ours.
STAND_IN = Wright("builtin", (sys.executable, "-P", "-E", "-m", "workshop.standin"))


def choose_backend(name: BackendName, pinned: str | None = None) -> Wright:
    if name == "builtin":
        if pinned:
            raise InputError("--wright names a real Wright, and --backend builtin the stand-in. Give one of them.")
        return STAND_IN
    if pinned:
        from harness.releases import locate

        return Wright("wright", (str(locate(pinned)),))
    return Wright("wright", (os.path.abspath(found) if (found := shutil.which("wright")) else "wright",))  # noqa: PTH100
