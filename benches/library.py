"""The rows about the library: start-up, readings and size."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benches.table import Bench, Row, call_counts, duration, first_runs, median_times
from testbed import LIBRARY, REPO
from testbed.cost import Cost, add_radeons
from testbed.run import run

BOTH = ["nvml.start", "rsmi.start"]
# The file of each figure in the harness's round.
ROUND_FILES = ["mem_info_vram_used", "gpu_busy_percent", "mem_busy_percent"] + [
    f"hwmon/*/{name}"
    for name in ("temp1_input", "power1_average", "power1_cap", "freq1_input", "freq2_input")
]


def race(work: str, times: Sequence[float], costs: Sequence[Cost]) -> Row:
    """Us, then ROCm SMI."""
    return Row(work, duration(times[0]), f"{times[1] / times[0]:.1f}× faster", call_counts(*costs))


def start_up(bench: Bench) -> Iterator[Row]:
    for name, what, rounds in [
        ("rx7900xtx", "1 GPU", 101),
        ("mi210x8", "8 GPUs", 51),
        ("mi308x-cpx", "32 partitions", 15),
    ]:
        harness = bench.on(name)
        times = median_times(harness.in_turn(rounds, *[[work] for work in BOTH]))
        yield race(f"Start, {what}", times, [harness.traced(work)[0] for work in BOTH])


def many_gpus(bench: Bench) -> Iterator[Row]:
    harnesses = []
    for count in (250, 25):
        machine, harness = bench.built(f"{count}-gpus")
        add_radeons(machine, count)
        harnesses.append(harness)
    many, few = first_runs(9, *[(harness, ["nvml.start"]) for harness in harnesses])
    calls = call_counts(*[harness.traced("nvml.start")[0] for harness in harnesses])
    yield Row("Start, 250 GPUs", duration(many), f"{many / few:.1f}× 25 GPUs", calls)


def second_init(bench: Bench) -> Iterator[Row]:
    harness = bench.on("mi210x8")
    # The first init in the child is left out: it reads the mappings, and copies the pages it writes.
    twice = ["nvml.cycle", "nvml.cycle*100"]
    works = ["host.map", "nvml.load", *twice, "host.fork", *twice]
    _, _, first, parent, _, _, child = median_times(harness.in_turn(21, works))
    costs = harness.traced(*[work.partition("*")[0] for work in works])
    compared = f"{parent / 100 / first:.0%} of the first"
    yield Row("Init again, 8 GPUs", duration(parent / 100), compared, call_counts(costs[3]))
    compared = f"{child / parent:.1f}× its parent"
    yield Row("In a forked child", duration(child / 100), compared, call_counts(costs[6]))


def readings(bench: Bench) -> Iterator[Row]:
    harness, pair = bench.on("rx7900xtx"), ["nvml.memory", "rsmi.memory"]
    time = harness.medians(*BOTH, *pair)
    yield race("Memory", [time[w] for w in pair], [harness.steady(BOTH, w) for w in pair])


def monitor(bench: Bench) -> Iterator[Row]:
    harness = bench.on("mi210x8")
    # The floor gets paths with no link to follow, as we do.
    files = f"/sys/bus/pci/drivers/amdgpu/*:*/{{{','.join(ROUND_FILES)}}}"
    harness.floor_files = run(*harness.wrapper, "bash", "-c", f"realpath -e {files}").stdout.split()
    sides = ["nvml.round", "rsmi.round", "floor.read"]
    # Each side's rounds are a second apart, so none gains from the one before.
    second = [work for side in sides for work in ("host.pause*1", f"{side}*1")]
    time = harness.medians(*BOTH, *second, rounds=31)
    ours, theirs, floor = harness.traced(*BOTH, *second, *second)[-5::2]
    yield race("Round, 8 GPUs", [time["nvml.round"], time["rsmi.round"]], [ours, theirs])
    compared = f"ours is {time['nvml.round'] / time['floor.read']:.2f}×"
    yield Row(
        "The same round as bare system calls",
        duration(time["floor.read"]),
        compared,
        call_counts(floor),
    )


def sampling(bench: Bench) -> Iterator[Row]:
    machine, harness = bench.built("sampled")
    add_radeons(machine, 8)
    script = REPO / "benches/sampling.py"
    share, size = run(*harness.wrapper, sys.executable, script, LIBRARY).stdout.split()
    cost = f"{float(share):.2%} of a core, {int(size) / 1e6:.1f} MB of address space"
    yield Row("Sampling energy, 8 GPUs", cost)


def footprint(bench: Bench) -> Iterator[Row]:
    def row(work: str, ours: float, theirs: float) -> Row:
        return Row(work, f"{ours / 1e6:.2f} MB", f"{theirs / 1e6:.2f} MB")

    harness = bench.on("rx7900xtx")
    yield row("File size", LIBRARY.stat().st_size, Path(str(harness.rocm_smi)).stat().st_size)
    columns = harness.in_turn(11, *[[work] for work in BOTH])
    ours, theirs = (median(cost.resident_growth for cost in column) for column in columns)
    yield row("Resident memory", ours, theirs)
