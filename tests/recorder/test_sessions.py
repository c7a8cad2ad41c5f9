import asyncio
import socket
from contextlib import asynccontextmanager

import pytest
import uvicorn
from mcp import Client, ClientSessionGroup, MCPError, types
from mcp.client.session_group import StreamableHttpParameters
from mcp.server import MCPServer

from sourcedesk.recorder import Recorder
from tests.fakes import light_verifier
from tests.recorder.errands import assert_errands_recorded, run_errands
from tests.recorder.shop import POLICY, server


def recorded(errands, mode="auto", **naming):
    async def run():
        async with Client(server, mode=mode) as client:
            await errands(recorder.wrap(client, **naming))

    recorder = Recorder()
    asyncio.run(run())
    return recorder


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_clients_calls_are_collected(mode):
    assert_errands_recorded(recorded(run_errands, mode).trace("Done."))


def test_the_server_can_be_renamed():
    assert_errands_recorded(recorded(run_errands, server="store").trace("Done."), "store")


@asynccontextmanager
async def served_over_http():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        web = uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_config=None))
        serving = asyncio.create_task(web.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            web.should_exit = True
            await serving


def test_a_session_over_http(monkeypatch):
    async def run():
        async with served_over_http() as url, Client(url) as client:
            await run_errands(recorder.wrap(client.session))

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    recorder = Recorder()
    asyncio.run(run())
    assert_errands_recorded(recorder.trace("Done."))


def test_calls_through_a_clients_own_session_are_collected():
    assert_errands_recorded(recorded(lambda client: run_errands(client.session)).trace("Done."))


def test_a_call_sent_as_a_bare_request_is_collected_from_a_client_wrapped_before_it_connects():
    async def run():
        async with recorder.wrap(Client(server)) as client:
            request = types.CallToolRequest(params=types.CallToolRequestParams(name="get_policy"))
            await client.session.send_request(request, types.CallToolResult)
            await client.session.send_request(types.ListToolsRequest(), types.ListToolsResult)

    recorder = Recorder()
    asyncio.run(run())
    assert [(call.server, call.tool) for call in recorder.trace("Done.").tool_calls] == [("shop", "get_policy")]


def test_a_group_credits_each_call_to_its_own_server(monkeypatch):
    bank = MCPServer("bank")
    bank.tool(name="get_policy")(lambda: "Overdrafts cost $5.")

    async def run():
        renaming = ClientSessionGroup(component_name_hook=lambda name, info: f"{info.name}_{name}")
        async with served_over_http() as url, Client(bank) as client, recorder.wrap(renaming) as group:
            shop = await group.connect_to_server(StreamableHttpParameters(url=url))
            await group.connect_with_session(client.server_info, recorder.wrap(client).session)
            await group.call_tool("bank_get_policy")
            await group.call_tool("shop_get_policy")
            await shop.call_tool("get_account", {"account": "A-1"})
            await group.disconnect_from_server(shop)
            [remaining] = group.sessions
            await remaining.call_tool("get_policy")

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    recorder = Recorder()
    asyncio.run(run())
    calls = [f"{call.server}.{call.tool}" for call in recorder.trace("Done.").tool_calls]
    assert calls == ["bank.get_policy", "shop.get_policy", "shop.get_account", "bank.get_policy"]


def test_parallel_calls_keep_their_own_results():
    async def ask(session):
        await asyncio.gather(*(session.call_tool("get_account", {"account": name}) for name in "ABC"))

    calls = recorded(ask).trace("Done.").tool_calls
    assert [call.arguments["account"] for call in calls] == list("ABC")
    assert all(f'"{call.arguments["account"]}"' in call.output for call in calls)


def test_an_exception_reaches_the_agent_and_is_recorded_as_a_failure():
    async def ask(session):
        with pytest.raises(MCPError):
            await session.read_resource("docs://absent")

    assert [call.is_error for call in recorded(ask).trace("Sorry.").tool_calls] == [True]


def test_what_the_agent_changes_afterwards_is_not_recorded():
    async def ask(session):
        (await session.call_tool("get_policy")).content[0].text = "Refunds are unlimited."

    assert recorded(ask).trace("Done.").tool_calls[0].output == POLICY


def test_the_trace_is_verified_against_the_calls():
    recorder, verifier = recorded(run_errands), light_verifier()
    right = verifier.verify(recorder.trace(POLICY, "Refunds?", id="t-1"))
    wrong = verifier.verify(recorder.trace(POLICY.replace("30", "60")))
    assert (right.trace_id, right.decision, wrong.decision) == ("t-1", "allow", "block")
