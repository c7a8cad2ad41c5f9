"""What a client asks of the shop, and what a recording of that must hold."""

from sourcedesk.core.sources import read_sources
from tests.recorder.shop import HOURS, POLICY


async def run_errands(session):
    await session.list_tools()
    await session.call_tool("get_account", {"account": "A-1"})
    policy = await session.call_tool("get_policy")
    await session.call_tool("get_invoice")
    await session.call_tool("get_receipt")
    await session.read_resource("docs://hours")
    assert policy.content[0].text == POLICY


def assert_errands_recorded(trace, server="shop"):
    account, policy, invoice, receipt, hours = [source for source in read_sources(trace) if source.role == "tool"]
    assert {call.server for call in trace.tool_calls} == {server}
    assert (account.tool, account.arguments) == ("get_account", {"account": "A-1"})
    assert account.text == "account: A-1\nplan: Pro"
    assert (policy.text, policy.is_error) == (POLICY, False)
    assert invoice.is_error
    assert receipt.gap == "media"
    assert (hours.title, hours.text) == ("docs://hours", HOURS)
