"""What import-linter cannot see."""

import ast
import re
from pathlib import Path

import pytest
from django.apps import apps

ROOT = Path(__file__).parents[2]
UPWARDS = ["wes_core", "warehouse", "dispatch", "polling", "outbound", "ordersync", "wes_site"]


def texts_in(package):
    for file in sorted((ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield str(file.relative_to(ROOT)), node.value


@pytest.mark.parametrize("package", UPWARDS[:-1])
def test_a_lower_package_names_no_higher_one_even_in_a_text(package):
    higher = UPWARDS[UPWARDS.index(package) + 1 :]
    screens = [f"{one._meta.app_label}_{one._meta.model_name}" for one in apps.get_models()]
    names = [rf"{name}\.\w" for name in higher] + [name for name in screens if name.startswith(tuple(higher))]
    pattern = re.compile(rf"\b({'|'.join(names)})")
    assert [(file, text) for file, text in texts_in(package) if pattern.search(text)] == []
