"""Prints the MCP registry's server.json for a release: `registry.py OWNER/REPOSITORY TAG BUNDLE...`."""

from __future__ import annotations

import hashlib
import json
import sys
import zipfile
from pathlib import Path

SCHEMA = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"
LONGEST_DESCRIPTION = 100


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    repository, tag, bundles = sys.argv[1], sys.argv[2], [Path(name) for name in sys.argv[3:]]
    manifest = json.loads(zipfile.Path(bundles[0], "manifest.json").read_bytes())
    if tag != f"v{manifest['version']}":
        sys.exit(f"error: the tag is {tag}, but the bundles have version {manifest['version']}")
    if len(manifest["description"]) > LONGEST_DESCRIPTION:
        sys.exit(f"error: the registry takes a description of at most {LONGEST_DESCRIPTION} characters")
    packages = [
        {
            "registryType": "mcpb",
            "identifier": f"https://github.com/{repository}/releases/download/{tag}/{bundle.name}",
            "fileSha256": hashlib.sha256(bundle.read_bytes()).hexdigest(),
            "transport": {"type": "stdio"},
        }
        for bundle in bundles
    ]
    server = {
        "$schema": SCHEMA,
        "name": f"io.github.{repository}",
        "description": manifest["description"],
        "version": manifest["version"],
        "repository": {"url": f"https://github.com/{repository}", "source": "github"},
        "packages": packages,
    }
    print(json.dumps(server, indent=2))


if __name__ == "__main__":
    main()
