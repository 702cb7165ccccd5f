"""The pinned servers, how each is aimed at a folder or the mock, and installing them."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

# The comparison has a network of its own, so the port is free.
MOCK_PORT = 8700
MOCK = f"http://127.0.0.1:{MOCK_PORT}"
FOLDER = Path(os.environ["SCRATCH"]).resolve() / "folder"
KEY = "key-0123456789abcdefghijklmnop"
OFFICIAL = "@modelcontextprotocol/server-"


@dataclass
class Server:
    name: str
    package: str
    version: str
    env: dict = field(default_factory=dict)
    args: list = field(default_factory=list)
    # Its hosts are fixed, so it is granted nothing, and only listed and denied.
    denied_origin: str = ""


SERVERS = [
    Server("memory", OFFICIAL + "memory", "2026.8.31", {"MEMORY_FILE_PATH": f"{FOLDER}/memory.jsonl"}),
    Server("thinking", OFFICIAL + "sequential-thinking", "2026.8.31"),
    Server("filesystem", OFFICIAL + "filesystem", "2026.8.31", args=[str(FOLDER)]),
    Server("everything", OFFICIAL + "everything", "2026.8.31"),
    Server(
        "context7",
        "@upstash/context7-mcp",
        "4.7.1",
        {"CONTEXT7_API_URL": MOCK, "CONTEXT7_API_KEY": KEY, "OTEL_SDK_DISABLED": "true"},
    ),
    Server("notion", "@notionhq/notion-mcp-server", "2.5.2", {"BASE_URL": MOCK, "NOTION_TOKEN": KEY}),
    Server(
        "supabase",
        "@supabase/mcp-server-supabase",
        "0.13.0",
        args=["--api-url", MOCK, "--content-api-url", MOCK, "--access-token", KEY, "--features", "account,database"],
    ),
    Server("firecrawl", "firecrawl-mcp", "3.26.0", {"FIRECRAWL_API_URL": MOCK, "FIRECRAWL_API_KEY": KEY}),
    Server(
        "gitlab",
        "@zereight/mcp-gitlab",
        "2.1.64",
        {
            "GITLAB_API_URL": f"{MOCK}/api/v4",
            "GITLAB_PERSONAL_ACCESS_TOKEN": KEY,
            "GITLAB_DISABLE_VERSION_CHECK": "true",
        },
    ),
    Server("hub", OFFICIAL + "github", "2025.4.8", denied_origin="https://api.github.com"),
    Server(
        "slack",
        OFFICIAL + "slack",
        "2025.4.25",
        {"SLACK_BOT_TOKEN": KEY, "SLACK_TEAM_ID": "T1"},
        denied_origin="https://slack.com",
    ),
    Server("brave", OFFICIAL + "brave-search", "0.6.2", {"BRAVE_API_KEY": KEY}, [], "https://api.search.brave.com"),
    Server("tavily", "tavily-mcp", "0.2.22", {"TAVILY_API_KEY": KEY}, denied_origin="https://api.tavily.com"),
]


def toolcrib(*arguments, check=True, env=None):
    command = [os.environ["TOOLCRIB"], *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=env)
    assert not check or done.returncode == 0, f"{arguments}:\n{done.stderr}"
    return done


def install(server):
    flags = [flag for name, value in server.env.items() for flag in ["--env", f"{name}={value}"]]
    # What it suggests is granted only where the mock or the folder has taken the vendor's place.
    is_aimed = any(MOCK in value or str(FOLDER) in value for value in [*server.env.values(), *server.args])
    flags += ["--yes"] if is_aimed else []
    done = toolcrib(
        "install", f"npm:{server.package}@{server.version}", "--name", server.name, *flags, "--", *server.args
    )
    granted = [line.split()[-1] for line in done.stderr.splitlines() if "Granted net" in line]
    assert set(granted) <= {MOCK}, granted
    assert not server.denied_origin or f"net {server.denied_origin}" in done.stdout, f"not suggested:\n{done.stdout}"


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for each in SERVERS:
        if sys.argv[1] == "list":
            print(f"{each.package}@{each.version}")
        else:
            install(each)
