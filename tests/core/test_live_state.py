import pytest

from wes_core import live

pytestmark = pytest.mark.skipif(not live.redis_client(), reason="This is about Redis.")


def test_a_reader_sees_what_another_process_writes_and_what_redis_loses():
    reader, writer = (live.InRedis(live.redis_client()) for _ in range(2))
    writer.write("table", {"a": [1], "b": [2]})
    before = reader.read("table")
    reader.read("table").clear()
    assert reader.read("table") == before == {"a": (1,), "b": (2,)}
    writer.write("table", {"b": [3]})
    assert reader.read("table") == {"a": (1,), "b": (3,)}
    assert reader.read("table")["a"] is before["a"]
    live.forget_all()
    assert reader.read("table") == {}
    writer.write("table", {"b": [3]})
    assert reader.read("table") == {"b": (3,)}
