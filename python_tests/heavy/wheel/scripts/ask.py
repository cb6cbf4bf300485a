"""A user's script: `ask.py MODULE RESULTS [NAME...]` writes what packages say, as JSON.

Each package is asked in a process of its own, forked after the slow imports that they share.
"""

import importlib
import json
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

# None of these asks for NVML while it is imported.
SHARED_IMPORTS = {
    "probes": ["torch"],
    "probes_after_a_monitor": ["torch"],
    "monitors": ["numpy", "pandas", "psutil", "pydantic", "requests"],
}


def in_child(function: Callable[[], object]) -> object:
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            result = function()
        except Exception as error:  # noqa: BLE001
            traceback.print_exc()
            result = {"raises": type(error).__name__}
        os.write(writer, json.dumps(result).encode() + b"\n")
        os._exit(0)
    os.close(writer)
    with open(reader) as pipe:
        line = pipe.readline()
    os.waitpid(child, 0)
    return json.loads(line)


def main(kind: str, results: str, *names: str) -> None:
    for module in SHARED_IMPORTS.get(kind, []):
        importlib.import_module(module)
    functions = importlib.import_module(kind).FUNCTIONS
    seen = {name: in_child(functions[name]) for name in names or functions}
    Path(results).write_text(json.dumps(seen))


if __name__ == "__main__":
    main(*sys.argv[1:])
