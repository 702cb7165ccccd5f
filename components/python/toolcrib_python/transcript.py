"""What a script prints."""

import io
from collections.abc import Callable
from typing import Any


class Transcript(io.RawIOBase):
    """Keeps the start and the end of what is written, and passes all of it on at once.

    `echo` is the real standard output: the host reports that when it has to stop a script.
    """

    def __init__(self, echo: Callable[[bytes], object], keep_bytes: int | None) -> None:
        self.keep_bytes = keep_bytes
        self._echo = echo
        self._kept = bytearray()
        self._written = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        chunk = bytes(data)
        self._echo(chunk)
        self._kept += chunk
        self._written += len(chunk)
        if self.keep_bytes is not None and len(self._kept) > 4 * self.keep_bytes:
            del self._kept[self.keep_bytes : -self.keep_bytes]
        return len(chunk)

    def close(self) -> None:
        """Stays open, because a script that replaces `sys.stdout` closes the stream beneath the old one."""

    def stream(self) -> io.TextIOWrapper:
        """A text stream for `sys.stdout`."""
        raw: Any = self
        return io.TextIOWrapper(raw, encoding="utf-8", errors="backslashreplace", newline="\n", write_through=True)

    def text(self, limit: int | None) -> str:
        """All that was written, or its start and end in about `limit` characters.

        `keep_bytes` must be enough for half of `limit` in characters of four bytes.
        """
        text = self._kept.decode(errors="replace")
        if limit is None or (len(text) <= limit and self._written == len(self._kept)):
            return text
        start, end = text[: limit // 2], text[-(limit // 2) :]
        missing = self._written - len(start.encode()) - len(end.encode())
        return f"{start}\n[{missing:,} bytes left out. Print less, or write to a file and use read_file.]\n{end}"
