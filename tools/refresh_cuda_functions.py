"""Write the query-only libcuda's names of functions and errors, from the CUDA toolkit's files.

Usage: refresh_cuda_functions.py INCLUDE_FOLDER STUB_LIBRARY > src/libcuda/names.rs
"""

import re
import subprocess
import sys
import textwrap
from pathlib import Path


def exported(stub: str) -> set[str]:
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", stub]
    return set(re.findall(r"^cu\w+", subprocess.check_output(command, text=True), re.MULTILINE))


def first_releases(include: str) -> dict[str, int]:
    """Each version of a function has a type whose name ends in the release that brought it."""
    first: dict[str, int] = {}
    for header in Path(include).glob("cuda*Typedefs.h"):
        for name, release in re.findall(r"\*\s*PFN_(cu\w+?)_v(\d{4,})", header.read_text()):
            first[name] = min(int(release), first.get(name, int(release)))
    return first


def print_table(macro: str, items: list[str]) -> None:
    lines = textwrap.fill(" ".join(items), 100, initial_indent="    ", subsequent_indent="    ")
    print(f"{macro}! {{\n{lines}\n}}")


def main(include: str, stub: str) -> None:
    # With that macro, the header declares every version of each function.
    command = ["cc", "-E", "-D__CUDA_API_VERSION_INTERNAL", f"{include}/cuda.h"]
    header = subprocess.check_output(command, text=True)
    # The headers may be of a newer toolkit than the stub, which also has the graphics functions.
    names = sorted(set(re.findall(r"CUresult\s+(cu\w+)\s*\(", header)) | exported(stub))
    first = first_releases(include)
    errors = re.findall(r"\b(CUDA_SUCCESS|CUDA_ERROR_\w+)\s*=\s*(\d+)", header)

    print("//! Written by tools/refresh_cuda_functions.py.\n")
    print("// A base name has the release that brought the function, such as 12000 for CUDA 12.0.")
    print_table("exports", [f"{name}={first[name]}" if name in first else name for name in names])
    print()
    print_table("error_names", [f"{name}={code}" for name, code in errors])


if __name__ == "__main__":
    main(*sys.argv[1:])
