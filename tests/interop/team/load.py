"""Three replicas behind nginx take several principals' load, while they are killed and the database crashes."""

import itertools
import json
import random
import re
import threading
import time
from collections import Counter

from cluster import Replica, call, start_nginx, until

PEOPLE = ["ada", "bob", "cyd"]
WRITERS_EACH = 2
# Of acknowledged writes, between one fault and the next.
PROGRESS = 25


class Writer(threading.Thread):
    """It alone changes its documents, so each must hold what was last acknowledged, or a later attempt."""

    def __init__(self, person, number, token, port, counts):
        super().__init__(daemon=True)
        self.person, self.token, self.port, self.counts = person, token, port, counts
        self.possible, self.faults, self.going = {}, [], True
        self.random, self.texts = (
            random.Random(f"{person}{number}"),
            (f"owner{person} note {number}x{count}" for count in itertools.count()),
        )

    def call(self, tool, port=None, **arguments):
        result = call(port or self.port, self.token, tool, **arguments)
        if set(re.findall(r"owner(\w+)", json.dumps(result))) - {self.person}:
            self.faults.append(f"{self.person} was shown {result}")
        self.counts["failed" if isinstance(result, str) else "answered"] += 1
        return result

    def write(self, tool, text, **arguments):
        result = self.call(tool, **arguments)
        key = arguments.get("document_id") or (not isinstance(result, str) and result["id"])
        if isinstance(result, str):
            self.possible.get(key, set()).add(text)
            time.sleep(0.05)
        else:
            self.possible[key] = {text}
            self.counts["written"] += 1

    def check(self, key, port=None):
        result = self.call("get_document", port, document_id=key)
        if isinstance(result, str) and "no document" not in result.lower():
            return False
        if (None if isinstance(result, str) else result["content"]) not in self.possible[key]:
            self.faults.append(f"{key} should be one of {self.possible[key]}, and is {result}")
        return True

    def run(self):
        while self.going:
            key, text, choice = self.random.choice([None, *self.possible]), next(self.texts), self.random.random()
            if choice < 0.3 or key is None:
                self.write("add_document", text, content=text)
            elif choice < 0.45:
                self.write("update_document", text, document_id=key, content=text)
            elif choice < 0.5:
                self.write("delete_document", None, document_id=key)
            elif choice < 0.7:
                self.check(key)
            elif choice < 0.9:
                self.call("search_documents", query="note")
            else:
                self.call("calculate", expression="6*7")


def replicas_under_load(postgres):
    config = f"store = '{postgres.new_database('load')}'"
    # Together, so that they race to make the schema.
    replicas = [replica.wait() for replica in [Replica(f"load-{number}", config).start() for number in range(3)]]
    racing = [
        threading.Thread(target=call, args=(it.port, "from-the-environment", "list_documents")) for it in replicas
    ]
    [thread.start() for thread in racing], [thread.join() for thread in racing]
    assert (
        postgres.sql("load", "SELECT count(*), (SELECT count(*) FROM toolcrib_records) FROM toolcrib_schema") == "1|4"
    )

    tokens = {
        person: replica.run("token", "create", person, "--space", person)
        for person, replica in zip(PEOPLE, replicas, strict=True)
    }
    (nginx, port), counts = start_nginx(replicas), Counter()
    writers = [
        Writer(person, number, tokens[person], port, counts) for person in PEOPLE for number in range(WRITERS_EACH)
    ]
    try:
        [writer.start() for writer in writers]

        def progress():
            enough = counts["written"] + PROGRESS
            until("writes go on", lambda: counts["written"] >= enough)

        for number, replica in enumerate(replicas):
            progress()
            replica.stop()
            progress()
            if number == 1:
                # It comes back on a new disk.
                for file in (replica.root / "data").glob("documents*"):
                    file.unlink()
            replica.start().wait()
            postgres.crash()
            time.sleep(1)
            postgres.start()
        progress()
    finally:
        for writer in writers:
            writer.going = False
        [writer.join() for writer in writers]
        nginx.kill()

    for writer, replica in itertools.product(writers, replicas):
        assert all(writer.check(key, replica.port) for key in writer.possible)
    assert not (faults := [fault for writer in writers for fault in writer.faults]), faults[:5]
    assert counts["failed"], "no fault reached a client"
    print(
        f"{counts['written']} acknowledged writes are on all three replicas; {counts['failed']} calls failed meanwhile"
    )
