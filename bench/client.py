"""A small MCP client on stdio, for benchmarks and oracles. It adds little time of its own."""

from __future__ import annotations

import contextlib
import itertools
import json
import socket
import subprocess
import threading
from collections.abc import Mapping, Sequence
from typing import IO, Any, Literal

Json = Any
Link = Literal["pipe", "socket"]


class ToolError(Exception):
    """An `isError` result, or a protocol error."""


class Client:
    """Starts a server and makes the 2025-11-25 handshake. Use it in a `with` block."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str] | None = None, link: Link = "pipe") -> None:
        self.writer: IO[bytes]
        self.reader: IO[bytes]
        if link == "socket":
            # What Node gives a child process: one socket pair for each direction.
            (ours_in, theirs_in), (ours_out, theirs_out) = socket.socketpair(), socket.socketpair()
            with ours_in, theirs_in, ours_out, theirs_out:
                self.process = subprocess.Popen(
                    command, env=env, stdin=theirs_in.fileno(), stdout=theirs_out.fileno(), stderr=subprocess.DEVNULL
                )
                self.writer, self.reader = open(ours_in.detach(), "wb"), open(ours_out.detach(), "rb")  # noqa: SIM115
        else:
            self.process = subprocess.Popen(
                command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            assert self.process.stdin and self.process.stdout
            self.writer, self.reader = self.process.stdin, self.process.stdout
        self.last_id = 0
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self.request("initialize", hello)
        self.notify("notifications/initialized", {})

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.reader.close()
        with contextlib.suppress(OSError):
            self.writer.close()

    def encode(self, method: str, params: Json) -> bytes:
        """A request with the next id, which is then `last_id`."""
        self.last_id += 1
        return json.dumps({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).encode() + b"\n"

    def write(self, lines: bytes) -> None:
        self.writer.write(lines)
        self.writer.flush()

    def notify(self, method: str, params: Json) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode() + b"\n")

    def read(self) -> Json:
        line = self.reader.readline()
        if not line.endswith(b"\n"):
            raise EOFError("the server closed its output")
        return json.loads(line)

    def request(self, method: str, params: Json) -> Json:
        self.write(self.encode(method, params))
        while (reply := self.read()).get("id") != self.last_id or "method" in reply:
            pass
        if "error" in reply:
            raise ToolError(reply["error"]["message"])
        return reply["result"]

    def call_at_once(self, tool: str, all_arguments: Sequence[Json]) -> list[Json]:
        """Sends every call before it waits for any. The whole results, in the order in which they came."""
        lines = b"".join(self.encode("tools/call", {"name": tool, "arguments": each}) for each in all_arguments)
        # The server may stop reading until its replies are read.
        threading.Thread(target=self.write, args=(lines,), daemon=True).start()
        replies = (message["result"] for message in iter(self.read, None) if "id" in message)
        return list(itertools.islice(replies, len(all_arguments)))

    def call(self, tool: str, /, **arguments: Json) -> Json:
        """The structured content, or the content blocks if there is none."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise ToolError(result["content"][0]["text"])
        return result.get("structuredContent", result["content"])
