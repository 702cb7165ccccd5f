"""Connects each vendor's client as a user would, runs it once, and checks what its model is given."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

from model import Json, Model, Script, parts

MODULES, SCRATCH = Path(sys.argv[1]), Path(sys.argv[2])
ROWS = 2500
QUESTION = "Use the tools."


def text(result: Json) -> str:
    return "\n".join(value for part in parts(result) for value in part.values() if isinstance(value, str))


def read_to_the_end(tool: str, arguments: Json, position: str) -> Script:
    """Goes on only as the results that reach the model say, and must see every row exactly once."""
    seen: list[int] = []
    for _ in range(50):
        said = text((yield tool, arguments))
        seen += sorted(set(map(int, re.findall(r"item-(\d+)-end", said))))
        if not (more := re.search(rf"call (?:again )?with {position}=(\d+)", said)):
            break
        arguments = arguments | {position: int(more[1])}
    assert seen == list(range(ROWS)), f"{tool} showed {len(seen)} of {ROWS} rows, and ended: {said[-600:]}"


def script() -> Script:
    yield from read_to_the_end("read_file", {"path": "orders.csv"}, "start")
    yield from read_to_the_end("read_file", {"path": "orders.csv", "parse": True}, "start")
    yield from read_to_the_end("query_sql", {"query": "SELECT * FROM 'orders.csv'"}, "offset")

    chart = yield "draw_chart", {"kind": "bar", "series": [{"values": [3, 5]}]}
    assert "iVBORw0KGgo" in text(chart) and "Drew a bar" in text(chart), str(chart)[:600]

    error = text((yield "read_file", {"path": "order.csv"}))
    assert "Did you mean orders.csv?" in error, error

    for number in (1, 2):
        thought = {"thought": "Why?", "thoughtNumber": number, "totalThoughts": 2, "nextThoughtNeeded": number < 2}
        said = text((yield "thinking__sequentialthinking", thought))
        assert re.search(rf"thoughtHistoryLength\W+{number}", said), said


def claude_code(_: Path, url: str) -> tuple[list[str], dict[str, str]]:
    program = next(MODULES.glob("@anthropic-ai/claude-code-*/claude"))
    settings = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "made-up",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return [str(program), "--print", QUESTION, "--allowedTools", "mcp__toolcrib"], settings


def codex(model: str, _: Path, url: str) -> tuple[list[str], dict[str, str]]:
    provider = f'model_providers.mock={{name="mock", base_url="{url}/v1", wire_api="responses", env_key="MOCK_KEY"}}'
    settings = [provider, "model_provider=mock", f"model={model}", "analytics.enabled=false"]
    # Or its first request may go before the tools are listed.
    settings += ["mcp_servers.toolcrib.required=true", "check_for_update_on_startup=false"]
    flags = [word for setting in settings for word in ("-c", setting)]
    return [str(MODULES / ".bin/codex"), "exec", "--skip-git-repo-check", *flags, QUESTION], {"MOCK_KEY": "made-up"}


def gemini(user: Path, url: str) -> tuple[list[str], dict[str, str]]:
    file = user / ".gemini/settings.json"
    settings = json.loads(file.read_text())
    settings["mcpServers"]["toolcrib"]["trust"] = True
    settings["security"] = {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}}
    settings |= {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
    file.write_text(json.dumps(settings))
    command = [str(MODULES / ".bin/gemini"), "--model", "gemini-2.5-flash", "--prompt", QUESTION]
    return command, {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "made-up"}


# What Codex gives its model depends on which model that is.
CLIENTS = {
    "claude-code": claude_code,
    "codex": partial(codex, "gpt-5.5"),
    "codex:code-mode": partial(codex, "gpt-6-sol"),
    "gemini": gemini,
}


def check(name: str) -> None:
    user = SCRATCH / name.replace(":", "-")
    workspace = user / "work"
    workspace.mkdir(parents=True)
    rows = (f'item-{number}-end,"Says ""hello"", twice",{number * 7}\n' for number in range(ROWS))
    (workspace / "orders.csv").write_text("item,note,price\n" + "".join(rows))
    bare = {"HOME": str(user), "PATH": os.environ["PATH"]}
    connect = ["connect", name.split(":")[0], "--workspace", str(workspace), "--home", os.environ["TOOLCRIB_HOME"]]
    subprocess.run(
        [os.environ["TOOLCRIB"], *connect], env=bare, stdin=subprocess.DEVNULL, capture_output=True, check=True
    )

    with Model(script()) as model:
        command, settings = CLIENTS[name](user, model.url)
        ran = subprocess.run(
            command,
            cwd=workspace,
            env=bare | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        model.shutdown()
    if model.failure:
        raise model.failure
    assert model.finished and ran.returncode == 0, f"{name} stopped early:\n{ran.stdout[-2000:]}\n{ran.stderr[-2000:]}"
    assert "maxLength" not in ran.stderr, ran.stderr
    assert re.search("Tools for: .*python, sql, thinking", json.dumps(model.requests[0])), "it was told of no tools"
    print(f"{name}: all is as it should be after {len(model.requests) - 1} calls")


for client in sys.argv[3:] or CLIENTS:
    check(client)
