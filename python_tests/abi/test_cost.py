"""Costs that can be counted. Those that must be timed are `make bench`'s.

Each limit guards against regressions, and is about a quarter above what was measured.
"""

from collections import Counter

import pytest

from testbed import LIBRARY
from testbed.cost import Harness, add_bystanders, add_jobs, add_radeons, scans_of_proc
from testbed.machine import Machine
from testbed.recorded import in_machine

# In bytes, of a release build.
LARGEST_LIBRARY = 2_730_000
ROUND = ["mem_info_vram_used", "gpu_busy_percent", "mem_busy_percent", "temp1_input"]
ROUND += ["power1_average", "power1_cap", "freq1_input", "freq2_input"]


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    return Harness(Harness.build(tmp_path_factory.mktemp("harness")))


def opened(cost):
    return [call.split('"')[1].split("/")[-1] for call in cost.calls if call.startswith("open")]


def test_memory_is_one_read_afresh(radeon, harness):
    cost = harness.steady(["nvml.start"], "nvml.memory")
    assert (opened(cost), len(cost.calls)) == (["mem_info_vram_used"], 3)
    assert cost.allocations <= 6


@pytest.mark.parametrize(
    ("sensor", "file"),
    [
        ("temperature", "temp1_input"),
        ("power", "power1_average"),
        ("clock", "freq1_input"),
        ("fan", "pwm1"),
    ],
)
def test_a_sensor_is_its_file_and_the_sleep_check(radeon, harness, sensor, file):
    cost = harness.steady(["nvml.start"], f"nvml.{sensor}")
    assert opened(cost) in (["runtime_status", file], [file])
    assert len(cost.calls) == 3 * len(opened(cost))
    assert cost.allocations <= 12


def test_a_round_is_one_file_for_each_figure_and_one_sleep_check(machine, harness):
    add_radeons(machine, 8)
    rounds = harness.traced("nvml.start", *["nvml.round"] * 12)[2:]
    sleep_checks = []
    for cost in rounds:
        # Whether the GPU may sleep is asked once a second.
        files = [name for name in opened(cost) if name != "control"]
        assert [name for name in files if name != "runtime_status"] == ROUND * 8
        by_gpu = " ".join(files).split("mem_info_vram_used")[1:]
        sleep_checks += [names.count("runtime_status") for names in by_gpu]
    # A round that the machine holds up checks again.
    assert min(sleep_checks) <= 1


@pytest.mark.parametrize(
    ("name", "most"), [("rx7900xtx", 135), ("mi210x8", 290), ("mi308x-cpx", 605)]
)
def test_start_up_on_recorded_machines(harness, name, most):
    (cost,) = Harness(harness.program, in_machine(name)).traced("nvml.start")
    # How many reads the loader's cache takes depends on what is installed.
    start = next(at for at, call in enumerate(cost.calls) if "ld.so.cache" in call)
    end = next(at for at, call in enumerate(cost.calls) if at > start and call.startswith("close"))
    assert len(cost.calls) - (end - start) <= most
    paths = [call.split('"')[1] for call in cost.calls if call.startswith("open")]
    assert {path for path, times in Counter(paths).items() if times > 1} <= {"/sys/class/drm"}


def test_a_forked_child_reads_its_mappings_once(radeon, harness):
    twice = ["nvml.cycle", "nvml.cycle"]
    *_, parent, _, first, child = harness.traced(
        "host.map", "nvml.load", *twice, "host.fork", *twice
    )
    reads_of_maps = [sum("/maps" in call for call in cost.calls) for cost in (first, child)]
    assert reads_of_maps == [1, 0]
    assert len(child.calls) <= 2 * len(parent.calls)


def test_fixed_facts_are_read_once(radeon, harness):
    _, first, again = harness.traced("nvml.start", "nvml.facts", "nvml.facts")
    assert "vbios_version" in opened(first)
    assert again.calls == []


def test_a_second_init_does_not_discover_again(machine, harness):
    add_radeons(machine, 8)
    _, first, again = harness.traced("nvml.load", "nvml.cycle", "nvml.cycle")
    assert len(again.calls) < len(first.calls) / 5


def test_one_scan_of_proc_serves_all_lists(machine, harness):
    add_jobs(machine, add_radeons(machine, 8))
    add_bystanders(machine, range(1000, 2992))
    _, lists = harness.traced("nvml.start", "nvml.lists")
    assert scans_of_proc(lists.calls) == 1
    # For each process: list its descriptors, and read the three links.
    assert len(lists.calls) < 23_000


@pytest.mark.parametrize("hides_half", [False, True])
def test_start_up_grows_no_faster_than_the_number_of_gpus(harness, tmp_path, hides_half):
    costs = []
    for count in (25, 250):
        root = tmp_path / str(count)
        cards = add_radeons(Machine(root), count)
        if hides_half:
            for card in cards[::2]:
                (root / f"dev/dri/renderD{card.render_minor}").unlink()
        costs += Harness(harness.program, ["env", f"OMNIVML_ROOT={root}"]).traced("nvml.start")
    few, many = costs
    assert len(few.calls) < len(many.calls) <= 10 * len(few.calls)
    assert few.allocations < many.allocations <= 10 * few.allocations
    assert few.heap_growth < many.heap_growth <= 10 * few.heap_growth


@pytest.mark.parametrize(
    ("start", "work", "times"),
    [
        ("nvml.start", "nvml.round", 15_000),
        ("nvml.start", "nvml.facts", 150_000),  # seven calls each
        ("nvml.load", "nvml.cycle", 10_000),
    ],
)
def test_the_heap_does_not_grow(radeon, harness, monkeypatch, start, work, times):
    # What the allocator keeps for reuse would count as in use.
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
    assert harness.once(start, f"{work}*100", f"{work}*{times}")[-1].heap_growth == 0


def test_the_library_is_small():
    assert LIBRARY.stat().st_size < LARGEST_LIBRARY
