"""How often the passages of the first three results hold the answer, and how often a search says that there is none."""

from __future__ import annotations

import re
from collections.abc import Iterator

from client import Json
from figures import Figure
from scene import Home

from retrieval.setting import Question, Setting, questions


def holds_answer(found: Json, question: Question) -> bool:
    texts = (passage["text"] for result in found["results"] for passage in result["passages"])
    return any(re.search(question.answer, " ".join(text.split()), re.IGNORECASE) for text in texts)


def ask(home: Home, way: str) -> Iterator[Figure]:
    with home.serve() as client:
        replies = {each: client.call("search_documents", query=each.text, limit=3) for each in questions()}
    assert not any(found["pending"] for found in replies.values())
    answerable = {question: found for question, found in replies.items() if question.answer}
    others = [found for question, found in replies.items() if not question.answer]
    answered = [found for question, found in answerable.items() if holds_answer(found, question)]

    def doubted(all_found: list[Json]) -> int:
        return sum("nothing was found" in found["note"] for found in all_found)

    for measure, count, total in [
        ("Answered", len(answered), len(answerable)),
        ("Of those, with a note of doubt", doubted(answered), len(answered)),
        ("With no answer, and no results or a note of doubt", doubted(others), len(others)),
        ("With no answer, and no results", sum(not found["results"] for found in others), len(others)),
    ]:
        yield Figure(f"{measure}, {way}", count, None, f"of {total}", None)


def measure(setting: Setting) -> Iterator[Figure]:
    home = setting.with_manuals
    yield from ask(home, "by keywords")
    setting.use_model(home)
    home.run("model", "embed").check_returncode()
    yield from ask(home, "with the model")
