"""An unsandboxed server on the Python `mcp` SDK. Its `calculate` only adds."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("adder", log_level="WARNING")


async def calculate(expression: str) -> int:
    """Adds whole numbers."""
    return sum(map(int, expression.split("+")))


server.add_tool(calculate)
server.run()
