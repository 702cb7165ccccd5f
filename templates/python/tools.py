"""The {{name}} tools."""

from typing import Annotated

from toolcrib import ToolError, tool

# What `toolcrib install` asks the operator for, such as {"net": ["https://api.example.com"]}.
GRANTS: dict[str, object] = {}


# A model chooses tools by their docstrings, so say what each is for.
@tool(read_only=True)
def greet(name: Annotated[str, "Who to greet.", {"maxLength": 100}]) -> str:
    """Greets someone by name."""
    if not name.strip():
        raise ToolError("`name` is blank. Give the name of the person to greet.")
    return f"Hello, {name}!"
