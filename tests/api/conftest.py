import pytest

from sourcedesk import client
from tests.web import as_token, web_client


@pytest.fixture
def connect(sqlite_database, monkeypatch):
    """Makes the Python client, with a token of these scopes, for a server in this process. Keywords are settings."""

    def with_scopes(*scopes, **settings):
        http = web_client(sqlite_database, **{"undo_window_seconds": 0} | settings)
        http.base_url = "http://localhost/api/v1"
        http.headers.update(as_token(sqlite_database, *scopes))
        monkeypatch.setattr(client, "http_client", lambda *_, **__: http)
        return client.Client()

    return with_scopes
