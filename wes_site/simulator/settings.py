"""Settings for `demo` and `simulate`: a scratch folder, whatever real site the environment points to."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="berthline-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ["WES_DATA_DIR"] = _folder
for _name in ("DATABASE_URL", "REDIS_URL", "WES_PUBLIC_URL"):
    os.environ.pop(_name, None)

from wes_site.settings import *  # noqa: E402, F403

SCRATCH = True
