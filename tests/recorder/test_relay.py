import asyncio
import json
import random
import signal
import stat
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from sourcedesk.core.limits import Limits
from sourcedesk.core.readers import read_file
from sourcedesk.recorder.call_log import CallLog
from tests.core.readers.reading import lines
from tests.core.readers.shapes import rpc_call, rpc_result, text
from tests.processes import PATIENCE, Desk
from tests.recorder import shop
from tests.recorder.errands import assert_errands_recorded, run_errands

ECHO = "import shutil, sys; shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer); sys.exit(3)"


@pytest.fixture
def install(tmp_path):
    with Desk(tmp_path) as desk:
        yield desk


def trace_in(log):
    (record,) = read_file(log, answer="Done.")
    return record.trace


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_between_the_sdks_client_and_server(install, mode):
    arguments = ["-m", "sourcedesk", "record", "--", sys.executable, shop.__file__]

    async def run():
        relayed = StdioServerParameters(command=sys.executable, args=arguments, env=install.env)
        async with Client(relayed, mode=mode) as client:
            await run_errands(client)
            # The log is whole while the agent is still connected.
            (log,) = (install.home / "recordings").iterdir()
            return log, trace_in(log)

    log, trace = asyncio.run(run())
    assert_errands_recorded(trace)
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    assert "tools/list" not in log.read_text()


def test_any_bytes_and_the_exit_status_pass_through(install):
    data = random.Random(0).randbytes(1_000_000) + b'\r\n{"jsonrpc":  "2.0"}'
    done = install.run("record", "--", sys.executable, "-c", ECHO, input=data, text=False)
    assert (done.returncode, done.stdout) == (3, data)


def test_a_signal_reaches_the_server(install):
    waiting = "import time; print('up', flush=True); time.sleep(300)"
    relay = install.start("record", sys.executable, "-c", waiting, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with relay:
        assert relay.stdout.readline() == b"up\n"
        relay.terminate()
        assert relay.wait(PATIENCE) == 128 + signal.SIGTERM


def test_a_server_that_cannot_start_is_named(install):
    done = install.run("record", "--", install.home / "absent")
    assert (done.returncode, done.stdout) == (2, "")
    assert "absent cannot be started" in done.stderr


def exchange(tool, output):
    return lines([rpc_call(1, tool)]).encode(), lines([rpc_result(1, content=[text(output)])]).encode()


def test_two_servers_share_a_log_although_their_ids_coincide(tmp_path):
    logs = {name: CallLog(tmp_path / "log", name, Limits(), pytest.fail) for name in ("crm", "wiki")}
    for position, side in enumerate(("client", "server")):
        for name, log in logs.items():
            for byte in exchange("get", f"From {name}, café")[position]:
                log.feed(side, bytes([byte]))
    for log in logs.values():
        log.close()
    calls = trace_in(tmp_path / "log").tool_calls
    assert [(call.server, call.output) for call in calls] == [("crm", "From crm, café"), ("wiki", "From wiki, café")]


def test_a_result_past_the_limit_is_marked_as_missing(tmp_path):
    warnings = []
    log = CallLog(tmp_path / "log", None, Limits(max_record_bytes=200), warnings.append)
    for output in ("x" * 500, "Short."):
        for side, data in zip(("client", "server"), exchange("get", output), strict=True):
            log.feed(side, data)
    log.close()
    assert [(call.output, call.gap) for call in trace_in(tmp_path / "log").tool_calls] == [
        ("", "missing"),
        ("Short.", None),
    ]
    assert ["max_record_bytes" in warning for warning in warnings] == [True]


def test_what_the_user_types_into_a_form_is_not_logged(tmp_path):
    log = CallLog(tmp_path / "log", None, Limits(), pytest.fail)
    log.feed("server", lines([{"jsonrpc": "2.0", "id": 1, "method": "elicitation/create"}]).encode())
    log.feed("client", json.dumps(rpc_result(1, content={"pin": "1234"})).encode() + b"\n")
    log.close()
    assert (tmp_path / "log").read_text() == ""
