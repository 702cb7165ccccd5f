"""Searches a few model-written notes with the real default model."""

import os
import sys
from pathlib import Path

from retrieval.embedding import Reference, least_cosine
from scene import Home

# No question shares a telling word with its note.
NOTES = {
    "when is the car due at the garage": "The Volvo has its annual inspection and oil change on 14 May.",
    "what can't my daughter eat": "Our girl Emma is allergic to peanuts and shellfish, so keep them out of her meals.",
    "how do I get on the internet at the cottage": "The cabin's wifi network is Pinecone, with password 4471.",
}
UNANSWERED = ["what is the capital of Peru", "which network broadcasts the Olympic marathon"]

scratch = Path(sys.argv[1])
home = Home(Path(os.environ["TOOLCRIB"]), scratch / "searched", Path(os.environ["TOOLCRIB_HOME"]) / "cache")
with home.serve() as client:
    ids = {question: client.call("add_document", content=note)["id"] for question, note in NOTES.items()}
    client.call("add_document", content="Crème brûlée, 北京 and a long text of 1,000 bytes. " + "1, 2; " * 150 + "End")
    assert all(client.call("search_documents", query=question)["count"] == 0 for question in NOTES)
    for arguments in (["use", "--yes"], ["embed"], ["status"]):
        ended = home.run("model", *arguments)
        assert ended.returncode == 0, ended.stderr
    for question, wanted in ids.items():
        found = client.call("search_documents", query=question)
        assert ([result["id"] for result in found["results"]][:1], found["pending"]) == ([wanted], 0), found
    for question in UNANSWERED:
        assert client.call("search_documents", query=question)["count"] == 0, question

cosine = least_cosine(home, Reference("model.onnx"), len(NOTES) + 1)
assert cosine > 0.98, cosine
print(f"found {len(NOTES)} notes by meaning; the least cosine with ONNX Runtime's vectors is {cosine:.4f}")
