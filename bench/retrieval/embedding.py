"""Embedding with all-MiniLM-L6-v2 beside ONNX Runtime, on the same texts and cores."""

from __future__ import annotations

import json
import os
import resource
import time
from collections.abc import Iterator
from random import Random
from typing import Any

import numpy  # type: ignore[import-not-found]
import onnxruntime  # type: ignore[import-not-found]
from documents import import_all
from figures import Figure
from huggingface_hub import hf_hub_download  # type: ignore[import-not-found]
from scene import Home
from tokenizers import Tokenizer  # type: ignore[import-not-found]

from retrieval.setting import Setting, open_store

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
PASSAGES = 1000
# The limits of host/crates/inference.
MAX_TOKENS, MAX_THREADS = 320, 4
TARGET = 2


class Reference:
    def __init__(self, file: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(len(os.sched_getaffinity(0)), MAX_THREADS)
        self.session = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, f"onnx/{file}"), options)
        self.tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)

    def embed(self, text: str) -> Any:
        ids = numpy.array([self.tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        mean = self.session.run(None, inputs)[0][0].mean(axis=0)
        return mean / numpy.linalg.norm(mean)


def least_cosine(home: Home, reference: Reference, count: int) -> float:
    """Between stored vectors and the reference's. The model reads an untitled note of one line as it is."""
    sql = "SELECT text, vector FROM passages JOIN vectors ON passage = number ORDER BY number DESC LIMIT ?"
    with open_store(home) as store:
        rows = [(text, numpy.frombuffer(vector, "int8").astype(float)) for text, vector in store.execute(sql, [count])]
    assert len(rows) == count
    return min(float(reference.embed(text) @ vector / numpy.linalg.norm(vector)) for text, vector in rows)


def clocks() -> Any:
    """The time, and the processor time of this process and its finished children."""
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return numpy.array([time.perf_counter(), sum(each.ru_utime + each.ru_stime for each in used)])


def measure(setting: Setting) -> Iterator[Figure]:
    texts, home = Random(0).sample(setting.passages, PASSAGES), setting.home("embedding")
    (home.workspace / "all.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    with home.serve() as client:
        import_all(client, "all.jsonl")
    setting.use_model(home)
    started = clocks()
    home.run("model", "embed").check_returncode()
    ours = clocks() - started
    for kind, file in [("8-bit", "model_quantized.onnx"), ("32-bit", "model.onnx")]:
        started = clocks()
        reference = Reference(file)
        for text in texts:
            reference.embed(text)
        theirs = clocks() - started
        name = f"`model embed` of {PASSAGES:,} passages, against ONNX Runtime's {kind} model"
        yield Figure(name, ours[0], theirs[0], "s", TARGET)
        yield Figure("The same in processor time", ours[1], theirs[1], "s", None)
    yield Figure("The least cosine with the 32-bit vectors, of 200", least_cosine(home, reference, 200), None, "", None)
