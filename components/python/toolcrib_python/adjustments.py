"""Changes to modules that assume a whole operating system.

A look at a system file is a denial: it would be audited, and blamed for any later failure of the script.
"""

import time
from collections.abc import Callable
from typing import Any


def _asyncio(asyncio: Any) -> None:
    """The usual event loop needs a socket pair. This one has only timers, which is all that a script can wait for."""

    class Clock:
        def select(self, timeout: float | None) -> list[object]:
            if timeout is None:
                raise RuntimeError("every task is waiting for something that cannot happen")
            time.sleep(timeout)
            return []

    def start(loop: Any) -> None:
        asyncio.BaseEventLoop.__init__(loop)
        loop._selector = Clock()

    def nothing(*_arguments: object) -> None:
        pass

    methods = {"__init__": start, "_process_events": nothing, "_write_to_self": nothing}
    loop = type("EventLoop", (asyncio.BaseEventLoop,), methods)
    asyncio.new_event_loop = asyncio.events.new_event_loop = loop


def _time(module: Any) -> None:
    """The C library would count processor time from when the component was built."""
    module.process_time, module.process_time_ns = time.monotonic, time.monotonic_ns


ADJUSTMENTS: dict[str, Callable[[Any], None]] = {
    "asyncio": _asyncio,
    "dateutil.tz.tz": lambda tz: tz.TZFILES.clear(),
    "gettext": lambda gettext: setattr(gettext, "find", lambda *_, all=False, **__: [] if all else None),
    "mimetypes": lambda mimetypes: mimetypes.knownfiles.clear(),
    "time": _time,
    "zoneinfo": lambda zoneinfo: zoneinfo.reset_tzpath([]),
}
