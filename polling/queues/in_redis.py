"""A sorted set for each type and shard, scored by due time. Each script is one atomic step."""

import math
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import redis

from polling.queues.base import IMPOSSIBLE_LEASE_S, LEASE_S, Depth, LeasedCards
from polling.rules.checks import Check
from wes_core.live import redis_key

SHARDS = 16
INTACT = redis_key("polling:intact")
# Redis may also come back with an old snapshot, which nothing shows. A daily load makes up for that.
INTACT_FOR_S = 86_400
# Each set holds this member, which is never due. A set without it has been evicted, even if it has new entries.
SENTINEL = "intact"
SLOTS = redis_key("polling:slots")

# Merges the shards, so that the earliest cards go first whichever shard they are in.
CLAIM = """
local now, lease, most = ARGV[1], ARGV[2], tonumber(ARGV[3])
local function head(key) return redis.call('ZRANGEBYSCORE', key, '-inf', now, 'WITHSCORES', 'LIMIT', 0, 1) end
local heads, claimed = {}, {}
for shard, key in ipairs(KEYS) do heads[shard] = head(key) end
while #claimed < most do
    local first, due = nil, math.huge
    for shard, entry in ipairs(heads) do
        if entry[1] and tonumber(entry[2]) < due then first, due = shard, tonumber(entry[2]) end
    end
    if not first then break end
    table.insert(claimed, heads[first])
    redis.call('ZADD', KEYS[first], lease, heads[first][1])
    heads[first] = head(KEYS[first])
end
return claimed
"""

REQUEUE = """
for at = 2, #ARGV, 3 do
    local key, iccid = KEYS[tonumber(ARGV[at]) + 1], ARGV[at + 1]
    if tonumber(redis.call('ZSCORE', key, iccid)) == tonumber(ARGV[1]) then
        redis.call('ZADD', key, ARGV[at + 2], iccid)
    end
end
"""

EARLIEST = """
local scores = {}
for at, key in ipairs(KEYS) do scores[at] = redis.call('ZRANGE', key, 0, 0, 'WITHSCORES')[2] or 'inf' end
return scores
"""

COUNT_SENTINELS = """
local count = 0
for _, key in ipairs(KEYS) do if redis.call('ZSCORE', key, ARGV[1]) then count = count + 1 end end
return count
"""

TAKE = """
redis.call('ZREMRANGEBYSCORE', KEYS[1], ARGV[6], '+inf')
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', ARGV[4])
local taken = math.max(0, math.min(tonumber(ARGV[2]), tonumber(ARGV[3]) - redis.call('ZCARD', KEYS[1])))
for number = 1, taken do redis.call('ZADD', KEYS[1], ARGV[5], ARGV[1] .. ':' .. number) end
return taken
"""

GIVE_BACK = """
local number = 1
while redis.call('ZREM', KEYS[1], ARGV[1] .. ':' .. number) == 1 do number = number + 1 end
"""

KEYS = {check: [redis_key(f"{check}:{shard}") for shard in range(SHARDS)] for check in Check}
OWNERS = {key: check for check in Check for key in KEYS[check]}


def _shard_of(iccid: str) -> int:
    return zlib.crc32(iccid.encode()) % SHARDS


def _by_shard(iccids: Iterable[str]) -> dict[int, list[str]]:
    shards = defaultdict(list)
    for iccid in iccids:
        shards[_shard_of(iccid)].append(iccid)
    return shards


class RedisQueues:
    def __init__(self, client: redis.Redis) -> None:
        self.client: Any = client

    def add(self, check: Check, due: Mapping[str, float]) -> None:
        pipeline = self.client.pipeline(transaction=False)
        for shard, iccids in _by_shard(due).items():
            pipeline.zadd(KEYS[check][shard], {iccid: due[iccid] for iccid in iccids}, lt=True)
        pipeline.execute()

    def remove(self, checks: Collection[Check], iccids: Collection[str]) -> None:
        pipeline = self.client.pipeline(transaction=False)
        for shard, members in _by_shard(iccids).items():
            for check in checks:
                pipeline.zrem(KEYS[check][shard], *members)
        pipeline.execute()

    def claim(self, check: Check, now: float, most: int) -> LeasedCards:
        claimed = self.client.eval(CLAIM, SHARDS, *KEYS[check], now, now + LEASE_S, most)
        return LeasedCards(check, now + LEASE_S, {iccid: float(due) for iccid, due in claimed})

    def requeue(self, claim: LeasedCards, due: Mapping[str, float]) -> None:
        entries = [part for iccid, time in due.items() for part in (_shard_of(iccid), iccid, time)]
        self.client.eval(REQUEUE, SHARDS, *KEYS[claim.check], claim.until, *entries)

    def earliest(self) -> dict[Check, float]:
        heads = zip(OWNERS.values(), self.client.eval(EARLIEST, len(OWNERS), *OWNERS), strict=True)
        latest_first = sorted(((float(due), check) for check, due in heads), reverse=True)
        return {check: due for due, check in latest_first if due < math.inf}

    def depth(self, check: Check, now: float) -> Depth:
        pipeline = self.client.pipeline(transaction=False)
        for key in KEYS[check]:
            pipeline.zcount(key, "-inf", "(+inf").zcount(key, "-inf", now)
        counts = pipeline.execute()
        return Depth(sum(counts[::2]), sum(counts[1::2]))

    def is_intact(self) -> bool:
        return bool(self.client.exists(INTACT)) and self._sentinels() == len(OWNERS)

    def is_partly_lost(self) -> bool:
        return 0 < self._sentinels() < len(OWNERS)

    def _sentinels(self) -> int:
        return int(self.client.eval(COUNT_SENTINELS, len(OWNERS), *OWNERS, SENTINEL))

    def mark_intact(self) -> None:
        pipeline = self.client.pipeline()
        for key in OWNERS:
            pipeline.zadd(key, {SENTINEL: math.inf})
        pipeline.set(INTACT, 1, ex=INTACT_FOR_S).execute()


class RedisSlots:
    def __init__(self, client: redis.Redis) -> None:
        self.client: Any = client

    def take(self, holder: str, wanted: int, limit: int, now: float) -> int:
        return int(
            self.client.eval(TAKE, 1, SLOTS, holder, wanted, limit, now, now + LEASE_S, now + IMPOSSIBLE_LEASE_S)
        )

    def give_back(self, holder: str) -> None:
        self.client.eval(GIVE_BACK, 1, SLOTS, holder)
