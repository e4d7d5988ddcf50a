from typing import Any

from wes_site.core.phases import Phase

PHASES: list[Phase[Any]] = []
