import pytest
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocketDisconnect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from sourcedesk.db.access.accounts import sign_out_everywhere
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.traces.status import counts
from sourcedesk.server.rate import RateLimit
from tests.factories import make_trace
from tests.web import as_person, as_token, web_client

STREAM = "ws://localhost/_stcore/stream"
ANOTHER_MACHINE = "192.0.2.7"


async def _echo(socket):
    await socket.accept()
    async for message in socket.iter_text():
        await socket.send_text(f"{message} {socket.headers.get('sec-websocket-protocol', '')}".strip())


ECHO = [WebSocketRoute("/_stcore/stream", _echo)]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.invalid"},
        {"Host": "localhost.elsewhere.invalid"},
        {"Host": "elsewhere.invalid@localhost"},
        {"Host": "["},
        {"Origin": "https://elsewhere.invalid"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
    ids=str,
)
def test_another_site_can_neither_read_nor_post_to_a_single_user_desk(sqlite_database, headers):
    client = web_client(sqlite_database, extra_routes=ECHO)
    assert client.get("/api/v1/decisions", headers=headers).status_code == 403
    assert client.post("/api/v1/traces", json=make_trace().to_dict(), headers=headers).status_code == 403
    with pytest.raises(WebSocketDisconnect), client.websocket_connect(STREAM, headers=dict(headers)):
        pass
    assert counts(sqlite_database).traces == 0


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "127.0.0.1:8600", "Origin": "http://127.0.0.1:8600", "Sec-Fetch-Site": "same-origin"},
        {"Host": "[::1]:8600"},
        {"Host": "Review.invalid", "Origin": "https://review.invalid"},
        {"Host": "inside:8501", "Origin": "https://review.invalid"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ],
    ids=["own page", "IPv6", "public name", "behind a proxy", "a link from elsewhere"],
)
def test_the_desks_own_names_are_served(sqlite_database, headers):
    client = web_client(sqlite_database, public_url="https://review.invalid:443/", allowed_hosts="inside, other")
    response = client.get("/api/v1/decisions", headers=headers)
    assert response.status_code == 200
    assert response.headers["Cache-Control"] == "no-store"
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("listening_on", "host", "status"),
    [("0.0.0.0", "127.0.0.9:8600", 200), ("0.0.0.0", "elsewhere.invalid", 403), ("127.0.0.1", "127.0.0.9:8600", 403)],
)
def test_a_server_on_every_address_answers_to_any_address_but_not_any_name(sqlite_database, listening_on, host, status):
    headers = as_token(sqlite_database, "metrics") | {"Host": host}
    assert web_client(sqlite_database, listening_on=listening_on).get("/metrics", headers=headers).status_code == status


def test_probes_are_answered_under_any_name(sqlite_database):
    client = web_client(sqlite_database, address=ANOTHER_MACHINE)
    assert client.get("/readyz", headers={"Host": "pod.invalid"}).json() == {"status": "ok"}


def test_a_desk_with_no_sign_in_refuses_what_a_proxy_brings_from_another_machine(sqlite_database):
    assert web_client(sqlite_database, address=ANOTHER_MACHINE).get("/api/v1/decisions").status_code == 403


def test_a_wrong_token_is_refused_even_where_none_is_needed(sqlite_database):
    response = web_client(sqlite_database).get("/api/v1/decisions", headers={"Authorization": "Bearer sd_wrong"})
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_an_open_page_is_cut_off_when_its_session_is_revoked(sqlite_database):
    rosa = as_person(sqlite_database, "rosa", "reviewer")
    with web_client(sqlite_database, extra_routes=ECHO).websocket_connect(STREAM, headers=rosa) as page:
        page.send_text("click")
        assert page.receive_text() == "click"
        sign_out_everywhere(sqlite_database, SYSTEM, "rosa")
        page.send_text("click")
        assert ForwardMsg.FromString(page.receive_bytes()).WhichOneof("type") == "auth_redirect"
        assert page.receive()["type"] == "websocket.close"


def test_with_sign_in_a_page_cannot_resume_an_earlier_one(sqlite_database):
    rosa, client = as_person(sqlite_database, "rosa", "reviewer"), web_client(sqlite_database, extra_routes=ECHO)
    with client.websocket_connect(STREAM, ["streamlit", "xsrf", "earlier-session"], headers=rosa) as page:
        page.send_text("offered:")
        assert page.receive_text() == "offered: streamlit, xsrf"


def test_past_the_rate_limit_only_that_caller_is_refused(sqlite_database):
    busy, other = as_token(sqlite_database, "read"), as_token(sqlite_database, "read", "submit")
    client = web_client(sqlite_database, max_requests_per_minute=2)
    *served, refused = (client.get("/api/v1/decisions", headers=busy) for _ in range(3))
    assert [response.status_code for response in (*served, refused)] == [200, 200, 429]
    assert "SOURCEDESK_MAX_REQUESTS_PER_MINUTE" in refused.json()["detail"]
    assert 0 < int(refused.headers["Retry-After"]) <= 30
    assert client.get("/api/v1/decisions", headers=other).status_code == 200
    assert client.get("/readyz", headers=busy).status_code == 200


def test_the_allowance_refills_evenly_up_to_one_minutes_worth():
    times = iter([0, 0, 0, 15, 30, 3600, 3600, 3600])
    limit = RateLimit(2, clock=lambda: next(times))
    assert [limit.seconds_to_wait("bot") for _ in range(8)] == pytest.approx([0, 0, 30, 15, 0, 0, 0, 30])
