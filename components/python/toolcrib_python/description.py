"""What the component tells the host and the model about itself."""

# Scripts are written by a model in one reply; data belongs in files.
MAX_CODE_CHARACTERS = 1_000_000

# Each run may hold 256 MiB.
CONCURRENCY = 8

# Local tools that can do nothing that the write grant cannot, and the document tools that only read.
DEFAULT_CALLS = [
    "calculate",
    "date_difference",
    "delete_file",
    "describe_database",
    "draw_chart",
    "edit_file",
    "get_document",
    "list_directory",
    "list_documents",
    "move_file",
    "query_sql",
    "read_file",
    "search_documents",
    "search_files",
    "write_file",
]

SUMMARY = """\
Runs a Python 3.14 script in a fresh sandbox, and returns the variable `result` as JSON and what was printed as \
`stdout`. Use it for analysis and for work across many rows or files; for one sum use calculate, and for one query \
query_sql. No variable survives a call. The working directory is the workspace. No network, processes or threads.

{libraries}

The calculator, file, SQL, chart and document-reading tools are global functions that return the tool's whole result \
as a dict, or raise ToolError: `rows = query_sql(query="SELECT …")["rows"]`. Pictures from `draw_chart(…)` come back \
with the result. Any other tool needs the operator's grant.

Default limits: 30 s and 256 MiB. Keep `result` and `stdout` short: write more to a file."""


def describe(libraries: str) -> dict[str, object]:
    """`libraries` is the paragraph that says what scripts can import."""
    return {
        "format": 1,
        "description": "Runs Python scripts, which can call the other tools as functions",
        "tools": [
            {
                "name": "run_python",
                "title": "Run Python",
                "description": SUMMARY.replace("{libraries}", libraries),
                "inputSchema": {
                    "type": "object",
                    "properties": {
                        "code": {
                            "description": "The script. Assign the answer to `result`, end with it, or print it.",
                            "type": "string",
                            "maxLength": MAX_CODE_CHARACTERS,
                        }
                    },
                    "required": ["code"],
                    "additionalProperties": False,
                },
                "annotations": {
                    "readOnlyHint": False,
                    "destructiveHint": True,
                    "idempotentHint": False,
                    "openWorldHint": False,
                },
            }
        ],
        "grants": {"write": ["$workspace"], "calls": DEFAULT_CALLS, "concurrency": CONCURRENCY},
    }
