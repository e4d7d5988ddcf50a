import socket

import pytest

from tests.core.accounts.rows import member_of


@pytest.fixture
def log_in_as(db, client):
    def logged_in(group):
        client.force_login(member_of(group))
        return client

    return logged_in


@pytest.fixture
def deaf_address():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
