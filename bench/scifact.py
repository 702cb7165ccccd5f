"""Ranking quality: nDCG@10 of `search_documents` on SciFact, through a real server.

The folder holds corpus.jsonl (or .jsonl.gz), queries.jsonl, and qrels.tsv (or qrels/test.tsv), as BEIR lays them out.
"""

from __future__ import annotations

import argparse
import gzip
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from documents import RELEASE_BUILD, import_all, serve

DEPTH = 10
TARGET, TARGET_WITH_MODEL = 0.69, 0.73


def ndcg(ranked: Sequence[str], gains: Mapping[str, int]) -> float:
    def discounted(found: Sequence[int]) -> float:
        return sum(gain / math.log2(rank + 2) for rank, gain in enumerate(found[:DEPTH]))

    return discounted([gains.get(name, 0) for name in ranked]) / discounted(sorted(gains.values(), reverse=True))


def judgements(data: Path) -> dict[str, dict[str, int]]:
    """The relevant documents of each query, with their gains."""
    path = data / "qrels.tsv" if (data / "qrels.tsv").exists() else data / "qrels" / "test.tsv"
    gains: dict[str, dict[str, int]] = defaultdict(dict)
    for query, document, gain in (line.split("\t") for line in path.read_text().splitlines()[1:]):
        if int(gain) > 0:
            gains[query][document] = int(gain)
    return gains


def corpus(data: Path) -> bytes:
    plain = data / "corpus.jsonl"
    return plain.read_bytes() if plain.exists() else gzip.decompress((data / "corpus.jsonl.gz").read_bytes())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data set's folder")
    parser.add_argument("--binary", type=Path, default=RELEASE_BUILD, help="default: %(default)s")
    parser.add_argument(
        "--model", help="what `toolcrib model use` is given, such as `english`; default: keywords alone"
    )
    parser.add_argument("--home", type=Path, help="a home to keep, so that the next run need not embed again")
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"{options.binary} does not exist: run `cargo build --release`, or give --binary")

    gains = judgements(options.data)
    records = map(json.loads, (options.data / "queries.jsonl").read_bytes().splitlines())
    queries = {record["_id"]: record["text"] for record in records}
    with (
        tempfile.TemporaryDirectory() as scratch,
        serve(options.binary, home := options.home or Path(scratch)) as client,
    ):
        (home / "workspace" / "corpus.jsonl").write_bytes(corpus(options.data))
        import_all(client, "corpus.jsonl")
        for action in [["use", options.model, "--yes"], ["embed"]] if options.model else [["off"]]:
            subprocess.run([options.binary, "--home", home, "model", *action], check=True)
        documents, scores = client.call("list_documents")["total"], []
        for name, relevant in gains.items():
            found = client.call("search_documents", query=queries[name], limit=DEPTH)
            assert found["pending"] == 0 and "model failed" not in found["note"], found["note"]
            scores.append(ndcg([result["id"] for result in found["results"]], relevant))
    score, target = statistics.mean(scores), TARGET_WITH_MODEL if options.model else TARGET
    print(f"nDCG@{DEPTH} {score:.4f} over {len(scores)} queries and {documents} documents; the target is {target}")
    return int(score < target)


if __name__ == "__main__":
    sys.exit(main())
