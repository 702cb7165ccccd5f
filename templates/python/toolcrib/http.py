"""HTTP requests, to the origins of the `net` grant. Redirects are returned, and not followed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

from .host import ToolError, interface, reporting

# The most that WASI takes in one blocking write.
WRITE_BYTES = 4096
READ_BYTES = 65536

# What may stand unescaped in a path and query.
URL_MARKS = "%/?:@!$&'()*+,;=[]"


@dataclass(frozen=True)
class Response:
    status: int
    headers: dict[str, str]
    """By lower-case name."""
    body: bytes

    def text(self) -> str:
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        return json.loads(self.body)


def get(url: str, headers: Mapping[str, str] | None = None) -> Response:
    return request("GET", url, headers)


def post(url: str, body: bytes | str, headers: Mapping[str, str] | None = None) -> Response:
    return request("POST", url, headers, body)


def request(method: str, url: str, headers: Mapping[str, str] | None = None, body: bytes | str = b"") -> Response:
    """Raises `ToolError` if there is no response. Any status is a response."""
    types, parts = interface("wasi_http_types"), urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise ToolError(f"{url} is not an http or https URL.")
    data = body.encode() if isinstance(body, str) else body
    fields = {name.lower(): value for name, value in (headers or {}).items()}
    if data:
        fields["content-length"] = str(len(data))

    with reporting(f"The request to {parts.netloc}"):
        outgoing = types.OutgoingRequest(types.Fields.from_list([(key, text.encode()) for key, text in fields.items()]))
        outgoing.set_method(types.Method_Other(method.upper()))
        outgoing.set_scheme(types.Scheme_Https() if parts.scheme == "https" else types.Scheme_Http())
        outgoing.set_authority(parts.netloc)
        outgoing.set_path_with_query(quote((parts.path or "/") + (parts.query and f"?{parts.query}"), URL_MARKS))
        sink = outgoing.body()
        # The host sends the body as it is written, so the request has to start first.
        with interface("outgoing_handler").handle(outgoing, None) as pending:
            _send(sink, data)
            with pending.subscribe() as ready:
                ready.block()
            outcome = pending.get().value
        if not isinstance(outcome.value, types.IncomingResponse):
            raise outcome
        with outcome.value as incoming:
            with incoming.headers() as received:
                named = {name.lower(): value.decode(errors="replace") for name, value in received.entries()}
            return Response(incoming.status(), named, _receive(incoming))


def _send(sink: Any, data: bytes) -> None:
    try:
        with sink.write() as stream:
            for start in range(0, len(data), WRITE_BYTES):
                stream.blocking_write_and_flush(data[start : start + WRITE_BYTES])
        interface("wasi_http_types").OutgoingBody.finish(sink, None)
    except Exception as error:
        # The server has answered early, or the request has failed. The response says which.
        if not _is_closed(error):
            raise


def _receive(incoming: Any) -> bytes:
    body = bytearray()
    with incoming.consume() as source, source.stream() as stream:
        try:
            while True:
                body += stream.blocking_read(READ_BYTES)
        except Exception as error:
            if not _is_closed(error):
                raise
    return bytes(body)


def _is_closed(error: Exception) -> bool:
    return isinstance(getattr(error, "value", None), interface("streams").StreamError_Closed)
