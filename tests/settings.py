"""Tests use their own variables for servers, so that a shell which points at a real site cannot reach it."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="berthline-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
_worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_redis = os.environ.get("TEST_REDIS_URL")
os.environ |= {
    "WES_DATA_DIR": _folder,
    "WES_PUBLIC_URL": "",
    "DATABASE_URL": os.environ.get("TEST_DATABASE_URL", ""),
    "REDIS_URL": f"{_redis}/{_worker}" if _redis else "",
}

from wes_site.settings import *  # noqa: E402, F403
from wes_site.settings import DATABASES  # noqa: E402

if not os.environ["DATABASE_URL"]:
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}  # Threads need a file.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Or each test's client would list every static file first.
