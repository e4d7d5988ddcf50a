"""Turns the environment variables into the values that the settings need."""

import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

from wes_core.process import PROCESS_NAME

SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",  # The default mode fails with "database is locked" instead of waiting.
    "timeout": 20,
    "cached_statements": 256,  # The engine has more than the usual 128, and would prepare each of them again and again.
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",  # NORMAL can lose commits in a power cut.
}
# A server that vanishes without closing its connections is given up after about ten seconds.
POSTGRES_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}


def choice(name: str, *allowed: str) -> str:
    """The variable's value, or "" when it is not set."""
    value = os.environ.get(name, "").strip().lower()
    if value and value not in allowed:
        raise ImproperlyConfigured(f"{name} must be {' or '.join(allowed)}, not {value}")
    return value


def data_dir() -> Path:
    folder = Path(os.environ.get("WES_DATA_DIR") or user_data_path("berthline")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    if shared := os.environ.get("WES_SECRET_KEY"):
        return shared
    path = folder / "secret_key"
    with FileLock(folder / "secret_key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()


def database(folder: Path) -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL")
    config: dict[str, Any] = environ.Env.db_url_config(url) if url else {"NAME": str(folder / "berthline.sqlite3")}
    if not url:
        config |= {"ENGINE": "django.db.backends.sqlite3", "OPTIONS": SQLITE_OPTIONS}
    elif config.get("ENGINE") == "django.db.backends.postgresql":
        config["OPTIONS"] = POSTGRES_OPTIONS | config.get("OPTIONS", {}) | {"application_name": PROCESS_NAME}
    else:
        raise ImproperlyConfigured("DATABASE_URL must start with postgres://. Leave it unset to use SQLite.")
    # Requests run on a fixed pool of threads, so lasting connections stay few.
    return config | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def public_origin() -> str:
    """`WES_PUBLIC_URL` as a browser writes it in an Origin header, or "" when it is not set."""
    text = os.environ.get("WES_PUBLIC_URL", "").strip()
    if not text:
        return ""
    url = urlsplit(text.lower())
    if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
        raise ImproperlyConfigured(f"WES_PUBLIC_URL must look like http://wes.example:8000, not {text}")
    return f"{url.scheme}://{url.netloc.removesuffix(':80' if url.scheme == 'http' else ':443')}"
