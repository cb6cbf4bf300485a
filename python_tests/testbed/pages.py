"""The manual's examples, so that tests run what readers copy."""

from __future__ import annotations

from testbed import REPO


def example(page: str, heading: str, language: str) -> str:
    """The first block in that language under that heading, on a page of docs/."""
    section = (REPO / "docs" / page).read_text().split(f"\n## {heading}\n")[1]
    return section.split(f"```{language}\n")[1].split("```")[0]
