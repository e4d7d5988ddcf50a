"""Prints pip constraints: the lowest version of each dependency that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
for dependency in project["dependencies"]:
    if lowest := re.match(r"([\w-]+)[^>]*>=([\d.]+)", dependency):
        print(f"{lowest[1]}=={lowest[2]}")
