"""An MCP server that is not toolcrib: old era only, with the habits that other servers have."""

import json
import os
import sys

POINT = {"type": "object", "properties": {"x": {"type": "number"}}}
PAGES = [
    [
        {
            "name": "geo.echo",
            "description": "Returns its arguments. And more.\x1b[2J",
            "annotations": {"readOnlyHint": True},
            "inputSchema": {
                "type": "object",
                "$defs": {"Count": {"type": "integer"}},
                "properties": {"count": {"$ref": "#/$defs/Count"}, "name": {"type": ["string", "null"]}, "at": POINT},
                "anyOf": [{"required": ["count"]}, {"required": ["name"]}],
            },
        }
    ],
    [{"name": name, "inputSchema": {"type": "object"}} for name in ["die", "environment", "order"]],
]
RESOURCES = {"memo://small": "The door code is 4711.", "memo://large": "filler " * 5000}
FORM = {
    "type": "object",
    "required": ["size", "count"],
    "properties": {
        "size": {"type": "string", "enum": ["small", "large"]},
        "count": {"type": "integer", "minimum": 1, "description": "How many"},
        "gift": {"type": "boolean"},
    },
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, arguments):
    if name == "die":
        sys.exit("out of cheese")
    if name == "environment":
        return dict(os.environ)
    if name == "order":
        send(id="form", method="elicitation/create", params={"message": "Which box?", "requestedSchema": FORM})
        return json.loads(sys.stdin.readline())["result"]
    send(method="notifications/message", params={"level": "warning", "data": "running low"})
    return arguments


def answer(method, params):
    if method == "initialize":
        capabilities = {"tools": {}, "resources": {}, "logging": {}}
        info = {"name": "other", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": info}
    if method == "tools/list":
        return {"tools": PAGES[1]} if params.get("cursor") else {"tools": PAGES[0], "nextCursor": "2"}
    if method == "tools/call":
        return {"content": [{"type": "text", "text": json.dumps(call(params["name"], params["arguments"]))}]}
    if method == "resources/list":
        return {"resources": [{"uri": uri, "name": uri} for uri in RESOURCES]}
    if method == "resources/read":
        return {"contents": [{"uri": params["uri"], "text": RESOURCES[params["uri"]]}]}
    return {}


print("other server starting", file=sys.stderr)
for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "server/discover":
        sys.exit("expected initialize")
    if "id" in request:
        send(id=request["id"], result=answer(request["method"], request.get("params") or {}))
