"""Log lines, as text or JSON. Whatever a line is about stands in named fields, given through `extra`."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from wes_site import environment

FIELDS = ("task_id", "msg_id", "device_code", "container_code", "order_id", "controller", "seq", "data")


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    """Ids are strings, as in the API: they are too long for the numbers of most log viewers."""
    given = {name: value for name in FIELDS if (value := getattr(record, name, None))}
    return {name: str(value) if name.endswith("_id") else value for name, value in given.items()}


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {name}={json.dumps(value, ensure_ascii=False)}" for name, value in _fields(record).items())
        return f"{self.formatTime(record)} {record.levelname} {record.name}: {record.message}{fields}"


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname,
            "logger": record.name,
            "process": environment.PROCESS_NAME,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line | _fields(record), ensure_ascii=False)


_level = environment.choice("WES_LOG_LEVEL", "info", "warning").upper()

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": TextFormatter}, "json": {"()": JsonFormatter}},
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "formatter": environment.choice("WES_LOG_FORMAT", "text", "json") or "text",
        }
    },
    # Libraries stay at WARNING: httpx would log every address, and with it any password.
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        "uvicorn": {"level": "ERROR"},  # It warns of each odd request.
        **{name: {"level": _level or "WARNING"} for name in ("wes_site", "dispatch", "warehouse", "wes_core")},
        "outbound.automatic": {"level": _level or "INFO"},
    },
}
