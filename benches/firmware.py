"""Messages to a card's firmware, counted under the real driver by tests/kernel."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator

from benches.table import Bench, Row
from testbed import REPO


def rows(_: Bench) -> Iterator[Row]:
    command = [str(REPO / "tests/kernel/run"), "--module", "messages"]
    cards = json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
    for name, counts in cards.items():
        ours, theirs = f"{counts['round']:.2f}", f"{counts['rocm_round']:.2f}"
        yield Row(f"Firmware messages in a round, {name}", ours, theirs)
        floor = f"one read of `gpu_metrics` takes {counts['gpu_metrics']:.2f}"
        yield Row(
            f"Firmware messages of `nvidia-smi`, {name}", f"{counts['nvidia-smi']:.2f}", floor
        )
