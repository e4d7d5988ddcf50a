import contextlib
import os

import pytest

from tests.runtime.cluster import Cluster
from tests.runtime.services import Postgres, Redis, SmallDisk


@contextlib.contextmanager
def _cluster(folder, disk=None):
    """Nothing runs yet but PostgreSQL and Redis."""
    if os.environ.get("TEST_DATABASE_URL"):
        pytest.skip("This test brings its own servers, and is part of the run without any.")
    with contextlib.ExitStack() as stack:
        stack.callback((redis := Redis(folder)).crash)
        stack.callback((postgres := Postgres(disk)).remove)
        stack.callback((cluster := Cluster(folder, postgres, redis)).remove)
        yield cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with _cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster.set_up()


@pytest.fixture
def blank_cluster(tmp_path_factory):
    with _cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def disk():
    disk = SmallDisk(megabytes=150)
    yield disk
    disk.remove()


@pytest.fixture
def cluster_on_disk(tmp_path_factory, disk):
    with _cluster(tmp_path_factory.mktemp("cluster"), disk) as cluster:
        yield cluster.set_up()
