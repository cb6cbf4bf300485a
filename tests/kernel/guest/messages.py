"""Counts messages to the firmware, which are what a reading costs on a card.

As a program, it prints the counts for the benchmarks, as a line of JSON.
"""

import json
import time
from collections.abc import Callable

from .card import Card, plug
from .models import RX_7900_XTX
from .monitor import handle, monitor_round
from .programs import output
from .rocm_smi import RocmSmi

ROUNDS = 10


def messages(card: Card, work: Callable[[], object]) -> float:
    """The mean for work that is done once a second, after the first time."""
    work()
    before: int = card.firmware()["messages"]
    for _ in range(ROUNDS):
        time.sleep(1)
        work()
    after: int = card.firmware()["messages"]
    return (after - before) / ROUNDS


def main() -> None:
    card = plug(RX_7900_XTX, load=80)
    card.keep_awake()
    gpu, rocm = handle(), RocmSmi()
    assert monitor_round(gpu) == rocm.monitor_round()
    counts = {
        "round": messages(card, lambda: monitor_round(gpu)),
        "rocm_round": messages(card, rocm.monitor_round),
        "nvidia-smi": messages(card, lambda: output("nvidia-smi")),
        "gpu_metrics": messages(card, card.path("gpu_metrics").read_bytes),
    }
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
