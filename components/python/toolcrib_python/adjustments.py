"""Changes to modules that assume a whole operating system.

Opening a system file is denied. The denial would be audited, and blamed for any later failure of the script.
"""

import errno
import os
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


class NoPermissions(OSError, NotImplementedError):
    """Both kinds of error: `shutil.copystat` skips a chmod that is not implemented, and `tarfile` one that fails."""


def _os(module: Any) -> None:
    """WASI has no file permissions, and the C library reports that it changed them."""

    def chmod(path: object, *_arguments: object, **_options: object) -> None:
        raise NoPermissions(errno.ENOTSUP, "Scripts cannot change a file's permissions", path)

    for name in {"chmod", "fchmod", "lchmod"} & vars(module).keys():
        setattr(module, name, chmod)


def _shutil(shutil: Any) -> None:
    """`shutil.copy` also copies the mode, which would now fail after a good copy."""

    def copy(src: Any, dst: Any, *, follow_symlinks: bool = True) -> Any:
        target = os.path.join(dst, os.path.basename(src)) if os.path.isdir(dst) else dst
        return shutil.copyfile(src, target, follow_symlinks=follow_symlinks)

    shutil.copy = copy


ADJUSTMENTS: dict[str, Callable[[Any], None]] = {
    "asyncio": _asyncio,
    "dateutil.tz.tz": lambda tz: tz.TZFILES.clear(),
    "dbm.dumb": lambda dumb: setattr(dumb._Database, "_chmod", lambda *_: None),
    "gettext": lambda gettext: setattr(gettext, "find", lambda *_, all=False, **__: [] if all else None),
    "mimetypes": lambda mimetypes: mimetypes.knownfiles.clear(),
    "os": _os,
    "posix": _os,
    "shutil": _shutil,
    "time": _time,
    "zoneinfo": lambda zoneinfo: zoneinfo.reset_tzpath([]),
}
