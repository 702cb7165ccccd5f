"""A server on the official Python SDK, old or new. With a port as its argument, it serves HTTP."""

import sys

try:
    from mcp.server.mcpserver import MCPServer as Server
except ImportError:
    from mcp.server.fastmcp import FastMCP as Server

server = Server("official")


@server.tool()
def total(numbers: list[int], label: str | None = None) -> str:
    """Adds numbers."""
    return f"{label!r} {sum(numbers)}"


if len(sys.argv) > 1:
    import uvicorn

    uvicorn.run(server.streamable_http_app(), host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
else:
    server.run()
