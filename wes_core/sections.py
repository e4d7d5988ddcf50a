from collections.abc import Callable
from typing import Any, NamedTuple

from rest_framework import serializers


class Section(NamedTuple):
    """One section of the site file: its shape, and the service that loads it."""

    shape: serializers.Field
    load: Callable[[Any], object]
