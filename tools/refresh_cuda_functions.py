"""Write the names that the query-only libcuda refuses, from the CUDA toolkit's files.

Usage: refresh_cuda_functions.py INCLUDE_FOLDER STUB_LIBRARY > src/libcuda/refused_names.rs
"""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

ANSWERED = Path(__file__).parents[1] / "src/libcuda/lib.rs"


def declared(include: str) -> set[str]:
    """Every version of each function. The headers may be of a newer toolkit than the stub."""
    command = ["cc", "-E", "-D__CUDA_API_VERSION_INTERNAL", f"{include}/cuda.h"]
    return set(re.findall(r"CUresult\s+(cu\w+)\s*\(", subprocess.check_output(command, text=True)))


def exported(stub: str) -> set[str]:
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", stub]
    return set(re.findall(r"^cu\w+", subprocess.check_output(command, text=True), re.MULTILINE))


def main(include: str, stub: str) -> None:
    answered = set(re.findall(r'"C" fn (cu\w+)', ANSWERED.read_text()))
    names = sorted((declared(include) | exported(stub)) - answered)
    print("// Written by tools/refresh_cuda_functions.py.")
    print("refuse! {")
    print(textwrap.fill(" ".join(names), 100, initial_indent="    ", subsequent_indent="    "))
    print("}")


if __name__ == "__main__":
    main(*sys.argv[1:])
