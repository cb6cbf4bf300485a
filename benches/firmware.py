"""Messages to a card's firmware, counted under the real driver by tests/kernel."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator

from benches.table import Bench, Row
from testbed import REPO


def rows(_: Bench) -> Iterator[Row]:
    command = [str(REPO / "tests/kernel/run"), "--module", "messages"]
    counts = json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
    yield Row(
        "Firmware messages in a round", f"{counts['round']:.1f}", f"{counts['rocm_round']:.1f}"
    )
    floor = f"one read of `gpu_metrics` takes {counts['gpu_metrics']:.1f}"
    yield Row("Firmware messages of `nvidia-smi`", f"{counts['nvidia-smi']:.1f}", floor)
