"""A C and C++ compiler for WASI extension modules: `compiler.py SETTINGS.json (c | c++) ARGUMENTS…`.

Meson and ninja call it as they would call `cc`. It compiles with clang and links with wasm-ld, directly,
because `zig cc` would add a C library of its own.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from typing import Any

SOURCE = re.compile(r"[^-].*\.(c|cc|cpp|cxx)$")
LINKED = re.compile(r"[^-].*\.(o|a)$")

# Meson adds these for the machine's own platform, or for debugging.
IGNORED = re.compile(r"-(O.?|g.?|pthread|flto.*|Werror|fopenmp.*|ftrapping-math|ffp-exception-behavior=.*)$")
FOR_LINKER = re.compile(r"-(Wl,.*|shared|[lL].*|bundle)$")


def compile_source(settings: dict[str, Any], language: str, arguments: list[str]) -> int:
    is_hot = any(re.search(settings["hot_sources"], argument) for argument in arguments if SOURCE.match(argument))
    own_headers = f"-I{settings['native_headers']}"
    kept = [word for word in arguments if not (IGNORED.match(word) or FOR_LINKER.match(word) or word == own_headers)]
    return subprocess.call([settings["zig"], "clang", "-O2" if is_hot else "-Os", *settings[language], *kept])


def link(settings: dict[str, Any], language: str, arguments: list[str]) -> int:
    position = arguments.index("-o")
    output, arguments = arguments[position + 1], arguments[:position] + arguments[position + 2 :]
    inputs = [word for word in arguments if LINKED.match(word)]
    options = [word for word in arguments if not LINKED.match(word) and not SOURCE.match(word)]
    sources = [(language, [*options, word]) for word in arguments if SOURCE.match(word)]
    if output.endswith(".so"):
        module = os.path.basename(output).partition(".")[0]
        sources.append(("c", [f"-DINIT=PyInit_{module}", settings["module_start"]]))
    # A call with the wrong signature is only a warning to wasm-ld, and a trap when it runs.
    # Anything but a module is one of meson's probes, which must fail if a function that it names is missing.
    mode = ["--fatal-warnings"] if output.endswith(".so") else ["--no-gc-sections"]
    with tempfile.TemporaryDirectory() as scratch:
        for number, (kind, source) in enumerate(sources):
            inputs.insert(0, os.path.join(scratch, f"{number}.o"))
            if status := compile_source(settings, kind, [*source, "-c", "-o", inputs[0]]):
                return status
        return subprocess.call([settings["zig"], "wasm-ld", *mode, "-o", output, *inputs, *settings["link"]])


def main(settings_file: str, language: str, *given: str) -> int:
    with open(settings_file) as file:
        settings, arguments = json.load(file), list(given)
    if "-Wl,--version" in arguments:
        return subprocess.call([settings["zig"], "wasm-ld", "--version"])
    if "-o" in arguments and not {"-c", "-E", "-S"} & set(arguments):
        return link(settings, language, arguments)
    return compile_source(settings, language, arguments)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
