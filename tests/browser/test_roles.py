"""Every page, download and route, as every role, as every scope of token, and as nobody."""

import re

import httpx
import pytest
from playwright.sync_api import expect
from starlette.routing import Mount

from sourcedesk.dashboard import APP_SCRIPT
from sourcedesk.db.access.actors import ROLES
from sourcedesk.db.repairs import start_repair
from sourcedesk.server.app import dashboard_routes
from tests.factories import ADMIN, add_verified, make_trace
from tests.web import DIRECT, as_person, as_token

pytestmark = pytest.mark.browser

SCOPES = ("read", "submit", "review", "metrics")
ADMINS = {"admin"}
REVIEWERS = ADMINS | {"reviewer"}
VIEWERS = REVIEWERS | {"viewer"}
EVERYONE = VIEWERS | {"nobody", *SCOPES}

TABLE = {
    "PAGE /upload": REVIEWERS,
    "PAGE /queue": VIEWERS,
    "PAGE /review?trace=t": VIEWERS,
    "PAGE /repairs": VIEWERS,
    "PAGE /adjudication": ADMINS,
    "PAGE /knowledge": VIEWERS,
    "PAGE /export": REVIEWERS,
    "PAGE /calibration": REVIEWERS,
    "PAGE /insights": VIEWERS,
    "PAGE /admin": ADMINS,
    "GET /downloads/export?format=jsonl": REVIEWERS,
    "GET /downloads/export?format=csv": REVIEWERS,
    "GET /downloads/export?format=parquet": REVIEWERS,
    "GET /downloads/export?format=released": REVIEWERS,
    "GET /api/v1/events": ADMINS,
    "POST /api/v1/traces": REVIEWERS | {"submit"},
    "POST /api/v1/gate?wait=0": REVIEWERS | {"submit"},
    "POST /v1/traces": REVIEWERS | {"submit"},
    "GET /api/v1/traces/{trace_id}": VIEWERS | {"read"},
    "GET /api/v1/receipts/{trace_id}": VIEWERS | {"read"},
    "GET /api/v1/queue": REVIEWERS | {"review"},
    "GET /api/v1/export": REVIEWERS | {"review"},
    "GET /api/v1/answers/{trace_id}": REVIEWERS | {"review"},
    "POST /api/v1/answers/{trace_id}/labels": REVIEWERS | {"review"},
    "POST /api/v1/answers/{trace_id}/decision": REVIEWERS | {"review"},
    "POST /api/v1/answers/{trace_id}/reopening": REVIEWERS | {"review"},
    "POST /api/v1/answers/{trace_id}/repair": REVIEWERS | {"review"},
    "GET /api/v1/repairs/{repair_id}": REVIEWERS | {"review"},
    "POST /api/v1/repairs/{repair_id}/text": REVIEWERS | {"review"},
    "POST /api/v1/repairs/{repair_id}/approval": REVIEWERS | {"review"},
    "POST /api/v1/repairs/{repair_id}/rejection": REVIEWERS | {"review"},
    "GET /api/v1/decisions": VIEWERS | {"read"},
    "GET /api/v1/health": VIEWERS | {"read"},
    "GET /metrics": ADMINS | {"metrics"},
    "GET /healthz": EVERYONE,
    "GET /readyz": EVERYONE,
    "GET /api/docs": EVERYONE,
    "GET /api/openapi.json": EVERYONE,
    "GET /desk-assets/base.css": EVERYONE,
    "GET /sign-in": EVERYONE,
    "GET /sign-in/oidc": EVERYONE,
    # These two need a password or the provider's word, whoever asks.
    "POST /sign-in": set(),
    "GET /oauth2callback": set(),
    # Streamlit's own. The name of a file under /media/ is known only to the page that offered it.
    "GET /": VIEWERS,
    "GET /media/unknown.json": VIEWERS,
    "GET /_stcore/metrics": VIEWERS,
    "PUT /_stcore/upload_file/unknown/unknown": REVIEWERS,
}
PAGES = {row.split()[1]: allowed for row, allowed in TABLE.items() if row.startswith("PAGE")}
TRACE = make_trace("t")


@pytest.fixture
def team(served):
    """The desk, with `callers`: the headers that each one sends."""
    add_verified(served.database, TRACE)
    start_repair(served.database, ADMIN, "t")
    people = {role: as_person(served.database, role, role) for role in ROLES}
    return served, {"nobody": {}} | people | {scope: as_token(served.database, scope) for scope in SCOPES}


def is_let_in(http, row, headers):
    method, path = row.replace("PAGE", "GET").format(trace_id="t", repair_id=1).split()
    response = http.request(method, path, headers=headers, json=TRACE.to_dict() if method == "POST" else None)
    assert response.status_code < 500, row
    assert response.status_code != 404 or "unknown" in path, row
    sent_to_sign_in = response.headers.get("Location", "").startswith("/sign-in?")
    return response.status_code not in (401, 403, 429) and not sent_to_sign_in


def test_every_download_and_route_lets_in_just_those_in_the_table(team):
    desk, callers = team
    found = {row: set() for row in TABLE}
    with httpx.Client(base_url=desk.address, **DIRECT) as http:
        proof = http.get("/_stcore/health").cookies["_streamlit_xsrf"]
        for name, headers in callers.items():
            cookies = {"Cookie": f"{headers.get('Cookie', 'none=1')}; _streamlit_xsrf={proof}", "X-Xsrftoken": proof}
            for row in TABLE:
                found[row] |= {name} if is_let_in(http, row, headers | cookies) else set()
    # Every page has the same empty frame. What is drawn in it is the next test's matter.
    assert found == {row: VIEWERS if row.startswith("PAGE") else allowed for row, allowed in TABLE.items()}


def test_every_page_opens_for_just_those_in_the_table(team, page):
    desk, callers = team
    found = {path: set() for path in PAGES}
    for role in ROLES:
        name, value = callers[role]["Cookie"].split("=")
        page.context.add_cookies([{"name": name, "value": value, "url": desk.address}])
        page.goto(f"{desk.address}/insights")
        wait_until_drawn(page, "/insights")
        for path in PAGES:
            # As the back button does, which spares loading the whole app again.
            page.evaluate("path => { history.pushState({}, '', path); dispatchEvent(new Event('popstate')) }", path)
            wait_until_drawn(page, path)
            if refusals := page.locator(".sd-error").all_inner_texts():
                assert re.fullmatch(rf"This needs the \w+ role, and you have the {role} role\.", refusals[0]), path
                assert page.locator(".sd-header").count() == 0
            else:
                found[path].add(role)
    assert found == PAGES


def test_nobody_gets_no_page_even_with_the_frame_in_hand(team, page):
    desk, callers = team
    # Sent for the frame only, and not for the stream that fills it.
    name, value = callers["viewer"]["Cookie"].split("=")
    page.context.add_cookies([{"name": name, "value": value, "domain": "127.0.0.1", "path": "/review"}])
    drawn = []
    page.on("websocket", lambda stream: stream.on("framereceived", lambda frame: drawn.append(frame)))
    page.goto(f"{desk.address}/review?trace=t")
    expect(page).to_have_url(f"{desk.address}/sign-in?next=%2Freview%3Ftrace%3Dt")
    assert drawn
    assert b"refund" not in b"".join(drawn)


def test_the_table_leaves_nothing_out(served):
    listed = {row.partition("?")[0] for row in TABLE}
    views = [path for path in (APP_SCRIPT.parent / "views").glob("*.py") if "\ndef render(" in path.read_text()]
    assert {f"PAGE /{path.stem}" for path in views} == {row for row in listed if row.startswith("PAGE")}

    api = httpx.get(f"{served.address}/api/openapi.json", **DIRECT).json()["paths"]
    assert {f"{method.upper()} {path}" for path, methods in api.items() for method in methods} <= listed
    for route in dashboard_routes(served.database, served.settings):
        if isinstance(route, Mount):
            assert any(row.startswith(f"GET {route.path}/") for row in listed)
        else:
            assert {f"{method} {route.path}" for method in route.methods - {"HEAD"}} <= listed


def wait_until_drawn(page, path):
    expect(page).to_have_title(f"{path[1:].partition('?')[0].capitalize()} · Sourcedesk")
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
