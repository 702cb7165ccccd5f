"""Ranking quality: nDCG@10 of `search_documents` on SciFact, through a real server.

The folder holds corpus.jsonl (or .jsonl.gz), queries.jsonl, and qrels.tsv (or qrels/test.tsv), as BEIR lays them out.
"""

from __future__ import annotations

import argparse
import gzip
import json
import math
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from documents import RELEASE_BUILD, import_all, serve

DEPTH = 10
TARGET = 0.68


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
    options = parser.parse_args()
    if not options.binary.is_file():
        parser.error(f"{options.binary} does not exist: run `cargo build --release`, or give --binary")

    gains = judgements(options.data)
    records = map(json.loads, (options.data / "queries.jsonl").read_bytes().splitlines())
    queries = {record["_id"]: record["text"] for record in records}
    with tempfile.TemporaryDirectory() as scratch, serve(options.binary, Path(scratch)) as client:
        (Path(scratch) / "workspace" / "corpus.jsonl").write_bytes(corpus(options.data))
        documents = import_all(client, "corpus.jsonl")
        scores = []
        for name, relevant in gains.items():
            results = client.call("search_documents", query=queries[name], limit=DEPTH)["results"]
            scores.append(ndcg([result["id"] for result in results], relevant))
    score = statistics.mean(scores)
    print(f"nDCG@{DEPTH} {score:.4f} over {len(scores)} queries and {documents} documents; the target is {TARGET}")
    return int(score < TARGET)


if __name__ == "__main__":
    sys.exit(main())
