"""What modules are compiled against: CPython's headers for WASI, the interpreter's libraries, and the compiler."""

import io
import json
import re
import shlex
import shutil
import sys
import sysconfig
import tarfile
from collections.abc import Iterator
from compression import zstd
from pathlib import Path

from build import COMPILER_PINS, BuildError

from .workspace import SUPPORT, Workspace, write_if_changed

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
PYTHON_SETTINGS = "_sysconfig_vars__wasi_wasm32-wasi.json"

# The libraries in componentize-py carry no names, so each is known by a function that it exports.
LIBRARIES = {
    "libpython3.14.so": "Py_Initialize",
    "libc.so": "malloc",
    "libwasi-emulated-getpid.so": "getpid",
    "libwasi-emulated-mman.so": "mmap",
    "libwasi-emulated-process-clocks.so": "getrusage",
    "libwasi-emulated-signal.so": "raise",
}

# Resolved later: the tags by exceptions.py, and the flags when the component is linked.
UNDEFINED = ["__cpp_exception", "__c_longjmp", "toolcrib_float_flags"]

# Optimised for speed, where the rest is for size: reading CSV, hashing, and numpy's inner loops.
HOT_SOURCES = r"(tokenizer|fast_float_wrappers|parsers\.pyx|hashtable\.pyx|matmul|loops_arithm_fp\.dispatch)\.c(pp)?$"


def prepare(work: Workspace) -> None:
    interpreter, builtins = work.sysroot / "interpreter", work.sysroot / "builtins"
    work.step(interpreter, [COMPILER_PINS.read_text(), LIBRARIES], lambda: _extract_interpreter(work, interpreter))
    work.step(builtins, zig_version(work), lambda: _build_builtins(work, builtins))
    write_if_changed(work.sysroot / "undefined.txt", "\n".join(UNDEFINED) + "\n")
    for file in SUPPORT.glob("*.[ch]"):
        write_if_changed(work.sysroot / "support" / file.name, file.read_text())
    write_if_changed(work.sysroot / "compiler.json", json.dumps(compiler_settings(work), indent=1))
    driver = [sys.executable, "-I", "-S", str(Path(__file__).with_name("compiler.py")), f"{work.sysroot}/compiler.json"]
    _launcher(work, "cc", [*driver, "c"])
    _launcher(work, "c++", [*driver, "c++"])
    _launcher(work, "ar", [str(work.zig / "zig"), "ar"])
    _launcher(work, "cython", [sys.executable, "-m", "cython"])


def zig_version(work: Workspace) -> str:
    return next(work.tools.glob("ziglang-*.dist-info")).stem


def toolchain(work: Workspace) -> object:
    """What every object depends on that ninja does not see."""
    texts = [file.read_text() for file in (Path(__file__).with_name("compiler.py"), SUPPORT / "module_start.c")]
    return [zig_version(work), COMPILER_PINS.read_text(), compiler_settings(work), texts]


def compile_flags(work: Workspace) -> dict[str, list[str]]:
    """By language."""
    lib, support = work.zig / "lib", work.sysroot / "support"
    common = ["--target=wasm32-wasip2", "-nostdinc", "-fPIC", "-fvisibility=hidden", "-DNDEBUG"]
    common += ["-mllvm", "-wasm-enable-sjlj", "-mllvm", "-wasm-use-legacy-eh=false", "-Qunused-arguments"]
    common += [f"-D_WASI_EMULATED_{part}" for part in ("SIGNAL", "MMAN", "GETPID", "PROCESS_CLOCKS")]
    folders = [support, work.sysroot / "interpreter/include", lib / "include"]
    folders += [lib / "libc/include/wasm-wasi-musl", lib / "libc/include/generic-musl"]
    headers = [f"-isystem{folder}" for folder in folders]
    # An exported `operator new` could bind to another module's, whose exceptions this module cannot catch.
    cxx = ["-fwasm-exceptions", "-fvisibility-global-new-delete=force-hidden", f"-include{support}/libcxx_config.h"]
    cxx += [f"-isystem{lib}/libcxx/include", f"-isystem{lib}/libcxxabi/include"]
    return {"c": [*common, *headers], "c++": ["--driver-mode=g++", *common, *cxx, *headers]}


def compiler_settings(work: Workspace) -> dict[str, object]:
    link = ["-shared", "--experimental-pic", "--no-entry", "-Bsymbolic", "--no-export-dynamic", "--strip-all"]
    link += [f"--allow-undefined-file={work.sysroot}/undefined.txt", "--export-if-defined=toolcrib_float_flags"]
    link += [str(work.sysroot / "interpreter" / name) for name in LIBRARIES]
    link += [str(work.objects("runtime") / "runtime.a"), str(work.sysroot / "builtins/builtins.a")]
    return {
        **compile_flags(work),
        "link": link,
        "zig": str(work.zig / "zig"),
        "hot_sources": HOT_SOURCES,
        "module_start": str(work.sysroot / "support/module_start.c"),
        "native_headers": sysconfig.get_path("include"),
    }


def _launcher(work: Workspace, name: str, command: list[str]) -> None:
    file = work.sysroot / "bin" / name
    write_if_changed(file, f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    file.chmod(0o755)


def _extract_interpreter(work: Workspace, folder: Path) -> None:
    """Linking against the very libraries that the component will hold makes a missing function a build error."""
    from .wasm import exported_names

    native_module = next((work.root / "compiler/componentize_py").glob("componentize_py*.so"))
    for contents in _zstd_frames(native_module.read_bytes()):
        if contents.startswith(b"\0asm"):
            exports = exported_names(contents)
            for name in (name for name, function in LIBRARIES.items() if function in exports):
                (folder / name).write_bytes(contents)
        elif PYTHON_SETTINGS.encode() in contents:
            with tarfile.open(fileobj=io.BytesIO(contents)) as standard_library:
                standard_library.extract(PYTHON_SETTINGS, folder, filter="data")
    if missing := [name for name in [*LIBRARIES, PYTHON_SETTINGS] if not (folder / name).exists()]:
        raise BuildError(f"this componentize-py does not hold {missing[0]}")
    shutil.copytree(sysconfig.get_path("include"), folder / "include")
    config = folder / "include/pyconfig.h"
    config.write_text(_wasi_pyconfig(config.read_text(), json.loads((folder / PYTHON_SETTINGS).read_text())))


def _zstd_frames(data: bytes) -> Iterator[bytes]:
    for match in re.finditer(re.escape(ZSTD_MAGIC), data):
        try:
            yield zstd.ZstdDecompressor().decompress(memoryview(data)[match.start() :])
        except zstd.ZstdError:
            continue  # The four bytes were part of something else.


def _wasi_pyconfig(native: str, settings: dict[str, object]) -> str:
    """The macros that the native pyconfig.h names, with the values that the WASI interpreter was built with."""
    names = sorted(set(re.findall(r"#\s*(?:define|undef) (\w+)", native)))
    defines = [f"#define {name} {settings[name]}" for name in names if settings.get(name)]
    return "\n".join(["#pragma once", "#ifndef _GNU_SOURCE", "#define _GNU_SOURCE 1", "#endif", *defines, ""])


def _build_builtins(work: Workspace, folder: Path) -> None:
    """The helpers that clang calls for 128-bit and complex arithmetic, from zig's runtime."""
    shutil.copytree(work.zig / "lib/compiler_rt", folder / "compiler_rt")
    # The rest of the list is `sin`, `memcpy` and their like, which must come from the C library.
    text = (work.zig / "lib/compiler_rt.zig").read_text()
    (folder / "compiler_rt.zig").write_text(re.sub(r"(?ms)^    // Math routines.*?^}", "}", text, count=1))
    command: list[str | Path] = [work.zig / "zig", "build-lib", folder / "compiler_rt.zig", "-target", "wasm32-wasi"]
    command += [
        "-OReleaseFast",
        "-fPIC",
        "-fstrip",
        "-fno-builtin",
        "-fno-compiler-rt",
        f"-femit-bin={folder}/builtins.a",
    ]
    caches = {"ZIG_LOCAL_CACHE_DIR": str(folder / "cache"), "ZIG_GLOBAL_CACHE_DIR": str(folder / "cache")}
    work.run("compile the builtins", command, caches)
