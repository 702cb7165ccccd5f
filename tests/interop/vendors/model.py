"""A mock model that streams in each vendor's API, and plays a generator that yields calls and is sent results."""

from __future__ import annotations

import json
import threading
from collections.abc import Generator, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
Call = tuple[str, Json]
Script = Generator[Call, Json, None]


def parts(value: Any) -> Iterator[Json]:
    """Every object in a JSON value."""
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from parts(inner)


def anthropic(turn: int, call: Call | None) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "Finished."}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": f"mcp__toolcrib__{call[0]}", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(turn: int, call: Call | None) -> list[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Finished."}]}
    if call:
        item = {"type": "function_call", "call_id": f"call_{turn}", "namespace": "mcp__toolcrib", "name": call[0]}
        item["arguments"] = json.dumps(call[1])
    return [
        {"type": "response.created", "response": {"id": f"resp_{turn}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{turn}"}},
    ]


def openai_code_mode(turn: int, call: Call | None) -> list[Json]:
    """Codex's newer models reach tools through a script, and see what that prints."""
    events = openai(turn, None)
    if call:
        script = f"""const result = await tools.mcp__toolcrib__{call[0]}({json.dumps(call[1])});
            result.content.filter((block) => block.type === "image").forEach((block) => image(block));
            text({{...result, content: result.content.filter((block) => block.type !== "image")}});"""
        events[1]["item"] = {"type": "custom_tool_call", "call_id": f"call_{turn}", "name": "exec", "input": script}
    return events


def gemini(_: int, call: Call | None) -> list[Json]:
    part = {"functionCall": {"name": f"mcp_toolcrib_{call[0]}", "args": call[1]}} if call else {"text": "Finished."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def last_result(request: Json) -> Json:
    """The message that holds the newest tool result, with any pictures that came beside it."""

    def is_result(part: Json) -> bool:
        kinds = ("tool_result", "function_call_output", "custom_tool_call_output")
        return part.get("type") in kinds or "functionResponse" in part

    history = request.get("messages") or request.get("input") or request["contents"]
    return next(message for message in reversed(history) if any(map(is_result, parts(message))))


class Model(ThreadingHTTPServer):
    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = script
        self.requests: list[Json] = []
        self.finished = False
        self.failure: Exception | None = None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self, request: Json) -> Call | None:
        # A request with no tools is the client's own, such as for a title.
        if not any(part.get("tools") for part in parts(request)) or self.finished or self.failure:
            return None
        self.requests.append(request)
        try:
            return self.script.send(last_result(request)) if len(self.requests) > 1 else next(self.script)
        except StopIteration:
            self.finished = True
        except Exception as failure:
            self.failure = failure
        return None


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        responses = openai_code_mode if any(part.get("name") == "exec" for part in parts(request)) else openai
        apis = {"/v1/messages": anthropic, "/v1/responses": responses, ":streamGenerateContent": gemini}
        api = next((api for ending, api in apis.items() if self.path.split("?")[0].endswith(ending)), None)
        if api is None:
            return self.send_error(404)
        call = self.server.next_call(request)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in api(len(self.server.requests), call):
            named = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{named}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: Any) -> None:
        pass
