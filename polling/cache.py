"""Cards' profiles, in Redis or else in each worker's memory.

An entry may be out of date. It can cost a call to the gateway, but nothing is ever stored on its word alone.
"""

import json
from collections.abc import Collection, Mapping
from functools import cache

from django.conf import settings
from django.core.cache.backends.base import BaseCache
from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache

from polling.rules.checks import Profile
from wes_core.live import redis_key

KEPT_S = 600
MOST_IN_MEMORY = 50_000


@cache
def backend() -> BaseCache:
    if not settings.REDIS_URL:
        return LocMemCache("cards", {"TIMEOUT": KEPT_S, "OPTIONS": {"MAX_ENTRIES": MOST_IN_MEMORY}})
    options = {"serializer": json, "socket_timeout": 2, "socket_connect_timeout": 2}
    return RedisCache(settings.REDIS_URL, {"TIMEOUT": KEPT_S, "KEY_PREFIX": redis_key("card"), "OPTIONS": options})


def read(iccids: Collection[str]) -> dict[str, Profile]:
    return {iccid: Profile._make(entry) for iccid, entry in backend().get_many(iccids).items()}


def write(profiles: Mapping[str, Profile]) -> None:
    backend().set_many(dict(profiles))


def forget(iccids: Collection[str]) -> None:
    backend().delete_many(iccids)
