"""Mutated input for each parser, through the real tools. Any error is fine but a crash or a hang."""

from __future__ import annotations

import contextlib
import io
import json
import time
import zipfile
from pathlib import Path
from random import Random

from client import Json, ToolError

from endurance.trial import Trial

SAMPLES = Path(__file__).parents[2] / "components" / "extract" / "tests" / "samples"

# Audit outcomes that mean a fault in a tool rather than in its input.
FAULTS = {"trapped", "timed_out", "out_of_memory", "bad_result", "unavailable", "flooded"}

# A tool, the argument to mutate, its other arguments, and the inputs to start from.
TEXTS: list[tuple[str, str, Json, list[str]]] = [
    ("calculate", "expression", {}, ["-(1_000.5e-3 + 2^3^2) // 7 % 3", "15% of sqrt(80) * 5!", "round(log(8, 2), 3)"]),
    ("date_difference", "start", {"end": "2026-03-01"}, ["2024-02-29T23:30:00.5+05:30", "Tue, 3rd March 2026 4:05 pm"]),
    ("search_documents", "query", {}, ['"fresh sandbox" compo* -mcp isn\'t 北京 café']),
    ("search_files", "glob", {}, ["**/{a,b}[!0-9]?*.{csv,md}"]),
    ("query_sql", "query", {"parameters": [1]}, ["/* a */ WITH k(n) AS (VALUES (?)) SELECT n, x'00', 'it''s' FROM k;"]),
    ("edit_file", "old_text", {"path": "edited.txt", "new_text": "b", "dry_run": True}, ["two\r\n  three 語"]),
]
FILES = {
    "csv": b'Report\n\nid;name;"a ""b"""\r\n007;"x\ny";1.234,5\n8;=1+1;\n',
    "json": b'[{"id": 1, "title": "a\\u00e9\\n", "content": "b", "tags": ["c"], "n": [1e400, -0.10, null]}]',
    "jsonl": b'{"_id": "1", "title": "a", "text": "b"}\n{"format": 1, "id": "2", "content": "c", "tags": []}\n',
    "yaml": b"base: &a {x: 007, y: [1, ~]}\nuse:\n  <<: *a\n  text: |\n    two\n    lines\n---\n- !!str 1\n",
    "md": b"---\ntitle: A\ntags: [b, c]\n---\n# Heading\n\nText\n",
    "html": b"<meta charset=koi8-r><title>A</title><ul><li><a href=b>&amp;</a></ul><table><tr><th colspan=2>c<tr><td>d",
    "txt": "one\r\ntwo 語\n".encode("utf-16"),
}
PIECES = [bytes([byte]) for byte in b"\0\xff\"'\\([{<&*.,-^!0\n"] + [b"9" * 30, b"e999", "語\u0301\U0001f600".encode()]


def mutate(data: bytes, random: Random) -> bytes:
    for _ in range(random.choice([1, 1, 2, 3, 8])):
        start = random.randrange(len(data) + 1)
        end = min(len(data), start + random.choice([0, 1, 1, 2, 8, 40]))
        other = random.randrange(len(data) + 1)
        choices = [b"", random.choice(PIECES), random.randbytes(1), data[other : other + random.randrange(16)]]
        data = data[:start] + random.choice(choices) * random.choice([1, 1, 1, 1, 2, 300]) + data[end:]
    return data


def mutate_file(data: bytes, random: Random) -> bytes:
    """Checksums would stop a mutated archive at the door, so one of its members is mutated instead."""
    if not data.startswith(b"PK"):
        return mutate(data, random)
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(result, "w") as copy:
        victim = random.choice([name for name in source.namelist() if "theme" not in name and "docProps" not in name])
        for name in source.namelist():
            copy.writestr(name, mutate(source.read(name), random) if name == victim else source.read(name))
    return result.getvalue()


def mutated_input(trial: Trial) -> str:
    home, random, cases = trial.home(), Random(trial.seed), 0
    (home.workspace / "edited.txt").write_text("one\ntwo\n  three 語\n")
    files = FILES | {"pdf": (SAMPLES / "report.pdf").read_bytes(), "docx": (SAMPLES / "minutes.docx").read_bytes()}
    with home.serve() as client:

        def attempt(tool: str, arguments: Json, data: bytes) -> None:
            with contextlib.suppress(ToolError):
                client.call(tool, **arguments)
                return
            with (home.root / "data" / "audit.jsonl").open("rb") as audit:
                audit.seek(max(0, audit.seek(0, 2) - 8000))
                outcome = json.loads(audit.readlines()[-1])["outcome"]
            assert outcome not in FAULTS, f"{tool} {outcome} on case {cases}: {arguments} {data[:2000]!r}"

        code = "import openpyxl; b = openpyxl.Workbook(); b.active.append(['a', 1.5, True, '=1']); b.save('a.xlsx')"
        client.call("run_python", code=code)
        files["xlsx"] = (home.workspace / "a.xlsx").read_bytes()
        end = time.monotonic() + (15 if trial.short else 180)
        while time.monotonic() < end:
            cases += 1
            if random.random() < 0.6:
                tool, argument, others, seeds = random.choice(TEXTS)
                data = mutate(random.choice(seeds).encode(), random)
                attempt(tool, {argument: data.decode(errors="replace"), **others}, data)
            else:
                extension = random.choice(list(files))
                data, path = mutate_file(files[extension], random), f"case.{extension}"
                (home.workspace / path).write_bytes(data)
                attempt("read_file", {"path": path, "parse": extension != "txt"}, data)
                attempt("import_documents", {"path": path}, data)
    return f"{cases:,} mutated inputs, and no tool crashed, hung or broke its schema"
