"""Counts messages to the firmware, which are what a reading costs on a card.

As a program, it prints the counts for the benchmarks, as a line of JSON.
"""

import json
import time
from collections.abc import Callable
from functools import partial

from .card import Card, empty_slots, plug
from .models import RX_6900_XT, RX_7900_XTX, Model
from .monitor import handle, monitor_round
from .programs import in_new_process, output
from .rocm_smi import RocmSmi


def messages(card: Card, work: Callable[[], object], rounds: int = 20) -> float:
    """The mean for work that is done once a second, after the first time."""
    work()
    before: int = card.firmware()["messages"]
    for _ in range(rounds):
        time.sleep(1)
        work()
    after: int = card.firmware()["messages"]
    return (after - before) / rounds


def count(model: Model) -> dict[str, float]:
    card = plug(model, load=80)
    card.keep_awake()
    gpu, rocm = handle(), RocmSmi()
    assert monitor_round(gpu) == rocm.monitor_round()
    return {
        "round": messages(card, lambda: monitor_round(gpu)),
        "rocm_round": messages(card, rocm.monitor_round),
        "nvidia-smi": messages(card, lambda: output("nvidia-smi"), rounds=4),
        "gpu_metrics": messages(card, card.path("gpu_metrics").read_bytes),
    }


def main() -> None:
    counts = {}
    for model in RX_6900_XT, RX_7900_XTX:
        counts[model.name.removeprefix("AMD Radeon ")] = in_new_process(partial(count, model))
        empty_slots()
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
