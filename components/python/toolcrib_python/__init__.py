"""The `run_python` tool. Only `component` and `snapshot` need the sandbox; the rest runs on any Python 3.11."""
