import threading

from tests.runtime.services import Redis
from tests.support.server import eventually
from wes_core import wakeups


def test_a_nudge_from_elsewhere_reaches_the_engine_and_sockets_even_after_redis_restarts(tmp_path, monkeypatch):
    redis, stopping, announced = Redis(tmp_path), threading.Event(), threading.Event()
    monkeypatch.setattr(wakeups, "event_listeners", {announced.set})
    relay = wakeups.Relay(redis.client)
    threading.Thread(target=relay.listen, args=[stopping], daemon=True).start()
    try:
        for topic, heard in ((wakeups.ENGINE, wakeups.engine_wanted), (wakeups.EVENTS, announced)):
            heard.clear()
            eventually(lambda topic=topic: redis.client.publish(relay.channel, f"another\n{topic}"))
            assert heard.wait(60)
            redis.crash()
            redis.start()
    finally:
        stopping.set()
        redis.crash()
