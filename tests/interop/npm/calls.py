"""The calls to make of each server: written out where order matters, and otherwise made from the tools' schemas."""

from servers import FOLDER, MOCK

ADA = {"name": "Ada", "entityType": "person", "observations": ["wrote notes", "née Byron 👩‍💻"]}
KNOWS = {"from": "Ada", "to": "Engine", "relationType": "programs"}


def thought(number, **more):
    return {"thought": f"step {number}", "thoughtNumber": number, "totalThoughts": 3, "nextThoughtNeeded": True, **more}


WRITTEN = {
    "memory": [
        ("create_entities", {"entities": [ADA, {"name": "Engine", "entityType": "machine", "observations": []}]}),
        ("create_relations", {"relations": [KNOWS]}),
        ("add_observations", {"observations": [{"entityName": "Engine", "contents": ["has gears"]}]}),
        ("add_observations", {"observations": [{"entityName": "Nobody", "contents": ["fails"]}]}),
        ("search_nodes", {"query": "NÉE"}),
        ("open_nodes", {"names": ["Ada", "Engine"]}),
        ("delete_observations", {"deletions": [{"entityName": "Ada", "observations": ["wrote notes"]}]}),
        ("delete_relations", {"relations": [KNOWS]}),
        ("delete_entities", {"entityNames": ["Engine"]}),
        ("read_graph", {}),
    ],
    "thinking": [
        ("sequentialthinking", thought(1)),
        ("sequentialthinking", thought(2, branchFromThought=1, branchId="b")),
        ("sequentialthinking", thought(3)),
    ],
    "filesystem": [
        ("create_directory", {"path": f"{FOLDER}/a/b"}),
        ("write_file", {"path": f"{FOLDER}/a/é.txt", "content": "one\ntwo ✓\nthree\n"}),
        ("write_file", {"path": f"{FOLDER}/a/é.txt", "content": "one\ntwo ✓\nthree\nfour\n"}),
        ("write_file", {"path": f"{FOLDER}/a/b/dot.png", "content": "not really"}),
        ("edit_file", {"path": f"{FOLDER}/a/é.txt", "edits": [{"oldText": "two", "newText": "2"}]}),
        ("read_file", {"path": f"{FOLDER}/a/é.txt"}),
        ("read_text_file", {"path": f"{FOLDER}/a/é.txt", "tail": 2}),
        ("read_text_file", {"path": f"{FOLDER}/a/é.txt", "head": 2}),
        ("read_text_file", {"path": f"{FOLDER}/absent.txt"}),
        ("read_text_file", {"path": f"{FOLDER}/../outside.txt"}),
        ("read_media_file", {"path": f"{FOLDER}/a/b/dot.png"}),
        ("read_multiple_files", {"paths": [f"{FOLDER}/a/é.txt", f"{FOLDER}/a/b/dot.png"]}),
        ("move_file", {"source": f"{FOLDER}/a/é.txt", "destination": f"{FOLDER}/moved.txt"}),
        ("list_directory", {"path": str(FOLDER)}),
        ("list_directory_with_sizes", {"path": str(FOLDER)}),
        ("directory_tree", {"path": str(FOLDER)}),
        ("search_files", {"path": str(FOLDER), "pattern": "**/*.png"}),
        ("get_file_info", {"path": f"{FOLDER}/moved.txt"}),
        ("list_allowed_directories", {}),
    ],
    "everything": [
        ("trigger-long-running-operation", {"duration": 0.2, "steps": 2}),
        ("gzip-file-as-resource", {"data": "data:text/plain;base64,aGVsbG8=", "outputType": "resource"}),
    ],
}

# Their results are meant to differ: the environment, or the start of a stream of random events.
LEFT_OUT = {"get-env", "toggle-simulated-logging", "toggle-subscriber-updates"}
FORMATS = {"uuid": "123e4567-e89b-42d3-a456-426614174000", "uri": f"{MOCK}/page", "date-time": "2020-01-02T03:04:05Z"}


def example(schema, root, name=""):
    """The least that fits a schema."""
    if "$ref" in schema:
        target = root
        for part in schema["$ref"].split("/")[1:]:
            target = target[part]
        return example(target, root, name)
    for key in ("const", "default"):
        if key in schema:
            return schema[key]
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return example(options[0], root, name)
    if "enum" in schema:
        return schema["enum"][0]
    kind = schema.get("type", "object")
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "object":
        properties = schema.get("properties", {})
        wanted = [*schema.get("required", []), *(key for key in properties if key == "project_id")]
        return {key: example(properties.get(key, {"type": "string"}), root, key) for key in wanted}
    if kind == "array":
        return [example(schema.get("items", {"type": "string"}), root, name)]
    if kind == "string":
        plain = (
            FORMATS["uri"] if name.lower().rstrip("s").endswith("url") else "7".ljust(schema.get("minLength", 1), "7")
        )
        return FORMATS.get(schema.get("format"), plain)
    return False if kind == "boolean" else max(1, schema.get("minimum", 1))


def calls_for(server, tools):
    written = WRITTEN.get(server, [])
    others = [tool for tool in tools if tool["name"] not in LEFT_OUT | {name for name, _ in written}]
    return written + [(tool["name"], example(tool["inputSchema"], tool["inputSchema"])) for tool in others]
