"""Print the licences of the crates that are linked into the binaries, as those licences require."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path


def cargo(*arguments: str) -> str:
    command = ["cargo", *arguments, "--locked", "--all-features"]
    return subprocess.check_output(command, cwd=Path(__file__).parents[1], encoding="utf-8")


def licences(target: str | None = None) -> str:
    """`target` is Rust's name for the system, if it is not this machine."""
    only = [f"--target={target}"] if target else []
    tree = cargo("tree", *only, "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    metadata = cargo(
        "metadata", "--format-version=1", f"--filter-platform={target or 'host-tuple'}"
    )
    users: dict[str, list[str]] = {}
    for package in json.loads(metadata)["packages"]:
        name = f"{package['name']} v{package['version']}"
        if name not in linked or package["source"] is None:
            continue
        files = sorted(Path(package["manifest_path"]).parent.iterdir())
        kinds = ("LICENSE", "LICENCE", "COPYING", "NOTICE")
        notices = [file for file in files if file.name.upper().startswith(kinds) and file.is_file()]
        texts = [file.read_text(encoding="utf-8").strip() for file in notices]
        for text in texts or [f"Licence: {package['license']}"]:
            users.setdefault(text, []).append(name)
    return "\n".join("\n".join(["=" * 100, *names, "", text, ""]) for text, names in users.items())


if __name__ == "__main__":
    print(licences())
