"""A server made with the official MCP SDK. Run as a script, it speaks over its standard streams."""

from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError

POLICY = "The Pro plan includes a 30-day refund window."
HOURS = "The café is open daily."

server = MCPServer("shop")


@server.tool()
def get_account(account: str) -> dict[str, str]:
    return {"account": account, "plan": "Pro"}


@server.tool()
def get_policy() -> str:
    return POLICY


@server.tool()
def get_invoice() -> str:
    raise ToolError("Billing is closed.")


@server.tool()
def get_receipt() -> Image:
    return Image(data=b"pixels", format="png")


@server.resource("docs://hours")
def hours() -> str:
    return HOURS


if __name__ == "__main__":
    server.run()
