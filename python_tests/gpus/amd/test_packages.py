"""Several GPUs in one package: an MI300's partitions and an MI250's dies."""

import pynvml as n
import pytest

from testbed import GIB
from testbed.machine import properties, write
from testbed.mi300 import add_mi300x, gpu_metrics, kfd_nodes, xcp_metrics
from testbed.run import code
from testbed.tool import capture

JOULES = 1 << 16


def each(read, handles):
    return [read(gpu) for gpu in handles]


def load(gpu):
    return n.nvmlDeviceGetUtilizationRates(gpu).gpu


def clock(gpu):
    return n.nvmlDeviceGetClockInfo(gpu, 0)


@pytest.mark.parametrize("mode, count", [("SPX", 1), ("DPX", 2), ("QPX", 4), ("CPX", 8)])
def test_partitions_share_draw_and_energy_but_not_limits(machine, gpus, mode, count):
    add_mi300x(machine, mode=mode).set(gpu_metrics=gpu_metrics(5, energy_accumulator=8000 * JOULES))
    handles = gpus()
    assert each(n.nvmlDeviceGetPowerUsage, handles) == [600_000 // count] * count
    assert each(n.nvmlDeviceGetTotalEnergyConsumption, handles) == [8_000_000 // count] * count
    assert each(n.nvmlDeviceGetEnforcedPowerLimit, handles) == [750_000] * count


@pytest.mark.parametrize("shown", [[0], [5], [2, 3]])
@pytest.mark.parametrize("device, milliwatts", [(0x74A1, 75_000), (0x74A0, 100_000)])
def test_a_container_with_some_partitions_gets_their_shares(
    machine, gpus, shown, device, milliwatts
):
    card = add_mi300x(machine, mode="CPX")
    card.set(device=hex(device))
    for index, node in enumerate(kfd_nodes(machine, card)):
        if index not in shown:
            write(node, {"properties": None, "gpu_id": None})
    assert each(n.nvmlDeviceGetPowerUsage, gpus()) == [milliwatts] * len(shown)


def hide_all_but(machine, card, shown):
    for index, node in enumerate(kfd_nodes(machine, card)):
        if index != shown:
            write(node, {"properties": None, "gpu_id": None})
    write(machine.kfd / "topology", {"generation_id": 2})


@pytest.mark.parametrize(
    "device, table",
    [
        (0x75A8, None),
        (0x75FF, gpu_metrics(5, current_gfxclk=[132] * 4)),
        (0x75FF, gpu_metrics(9, current_gfxclk=[132] * 4)),
        *[(0x75FF, gpu_metrics(minor, num_partition=4)) for minor in (6, 7, 8, 9)],
    ],
    ids=["MI350P", "clocks 1.5", "clocks 1.9", "1.6", "1.7", "1.8", "1.9"],
)
def test_the_driver_tells_how_many_dies_a_new_chip_has(machine, gpus, device, table):
    card = add_mi300x(machine, mode="QPX")
    card.set(device=hex(device), current_compute_partition="CPX", gpu_metrics=table)
    hide_all_but(machine, card, 1)
    assert each(n.nvmlDeviceGetPowerUsage, gpus()) == [150_000]


@pytest.mark.parametrize("shown", [0, 2])
@pytest.mark.parametrize(
    "chips_id, ids", [(7, [7] * 4), (None, [7] * 4), (7, [11, 12, 13, 14])], ids=str
)
def test_a_job_with_one_partition_has_the_hosts_uuid_for_it(machine, gpus, shown, chips_id, ids):
    card = add_mi300x(machine, mode="QPX")
    card.set(unique_id=chips_id and f"{chips_id:016x}")
    for node, own in zip(kfd_nodes(machine, card), ids):
        facts = (node / "properties").read_text().replace("unique_id 0", f"unique_id {own}")
        write(node, {"properties": facts.strip()})
    on_the_host = each(n.nvmlDeviceGetUUID, gpus())
    hide_all_but(machine, card, shown)
    assert each(n.nvmlDeviceGetUUID, gpus()) == [on_the_host[shown]]


@pytest.mark.parametrize("gfx, mode", [(120500, None), (130000, "SPX")])
def test_new_instincts_have_their_energy_counter(machine, gpus, gfx, mode):
    table = gpu_metrics(9, energy_accumulator=8000 * JOULES)
    machine.add_radeon(gfx=gfx).set(current_compute_partition=mode, gpu_metrics=table)
    assert each(n.nvmlDeviceGetTotalEnergyConsumption, gpus()) == [8_000_000]


@pytest.mark.parametrize("minor", [6, 7, 8, 9])
def test_each_partitions_load_and_clock_from_the_packages_table(machine, gpus, minor):
    records = [{"gfx_busy_inst": busy} for busy in ([100, 90], [0, 0], [10, 30], [0, 100])]
    clocks = [2100, 2090, 130, 131, 900, 910, 132, 2000]
    card = add_mi300x(machine, mode="QPX")
    card.set(gpu_metrics=gpu_metrics(minor, records, current_gfxclk=clocks))
    handles = gpus()
    assert each(load, handles) == [95, 0, 20, 50]
    assert each(clock, handles) == [2100, 131, 910, 2000]


@pytest.mark.parametrize("minor", [6, 7, 8])
def test_each_partition_has_its_own_video_load(machine, gpus, minor):
    records = [{"vcn_busy": [80, 40]}, {"vcn_busy": [0, 0]}]
    add_mi300x(machine, mode="DPX").set(gpu_metrics=gpu_metrics(minor, records))
    assert [n.nvmlDeviceGetDecoderUtilization(gpu)[0] for gpu in gpus()] == [60, 0]


@pytest.mark.parametrize("minor", [0, 1])
def test_each_partitions_own_table(machine, gpus, minor, tmp_path, monkeypatch):
    card = add_mi300x(machine, mode="DPX")
    (platform,) = (machine.root / "sys/devices/platform").iterdir()
    for folder, busy, rate in [(card.dir, 8, 500), (platform, 96, 2100)]:
        figures = {"gfx_busy_inst": [busy] * 4, "current_gfxclk": [rate] * 4, "vcn_busy": [busy]}
        write(folder, {"xcp/xcp_metrics": xcp_metrics(minor, **figures)})
    handles = gpus()
    assert (each(load, handles), each(clock, handles)) == ([8, 96], [500, 2100])
    assert [n.nvmlDeviceGetDecoderUtilization(gpu)[0] for gpu in handles] == [8, 96]
    monkeypatch.setenv("OMNIVML_ROOT", str(capture(tmp_path / "capture")))
    assert each(load, gpus()) == [8, 96]


@pytest.mark.parametrize(
    "table",
    [
        gpu_metrics(5, average_gfx_activity=37),
        gpu_metrics(8, average_gfx_activity=37),  # Older firmware fills no record.
        gpu_metrics(8, [{"gfx_busy_inst": [6553]}] * 2),
    ],
    ids=["1.5", "unfilled", "impossible"],
)
def test_without_a_load_of_its_own_a_partition_has_the_packages(machine, gpus, table):
    add_mi300x(machine, mode="DPX").set(gpu_metrics=table)
    assert each(load, gpus()) == [37, 37]


def add_die(machine, bus, watts=0, joules=0, average=0):
    """An MI250's first die if it has `watts`. `average` is what the second's power file holds."""
    die = machine.add_radeon(f"0000:{bus}:00.0", device=0x740C, vram=64 * GIB, gfx=90010)
    cap = 560_000_000 if watts else 0
    die.set_hwmon(power1_average=watts * 1_000_000 or average, power1_cap_min=0)
    die.set_hwmon(power1_cap=cap, power1_cap_default=cap, power1_cap_max=cap)
    # Version 1.3 has its power at byte 22 and its energy at byte 24.
    figures = watts.to_bytes(2, "little") + (joules * JOULES).to_bytes(8, "little")
    die.set(gpu_metrics=(b"x\0\x01\x03".ljust(22, b"\xff") + figures).ljust(120, b"\xff"))
    return die


@pytest.mark.parametrize("average", [0, None], ids=["Linux 6.1", "Linux 6.12"])
def test_an_mi250s_dies_share_the_first_ones_sensor(machine, gpus, average):
    for first, second, watts in [("c1", "c6", 500), ("c9", "ce", 90)]:
        add_die(machine, first, watts, joules=10 * watts)
        add_die(machine, second, average=average)
    handles = gpus()
    assert each(n.nvmlDeviceGetPowerUsage, handles) == [250_000, 250_000, 45_000, 45_000]
    energies = each(n.nvmlDeviceGetTotalEnergyConsumption, handles[::-1])
    assert energies == [450_000, 450_000, 2_500_000, 2_500_000]
    assert each(n.nvmlDeviceGetEnforcedPowerLimit, handles) == [560_000] * 4


@pytest.mark.parametrize("evidence", ["links", "serial"])
def test_dies_that_are_not_neighbours(machine, gpus, evidence):
    watts = {"01": 500, "02": 90, "03": 0, "04": 0}
    dies = [add_die(machine, bus, draw) for bus, draw in watts.items()]
    for die, twin, serial in zip(dies, [4, 3, 2, 1], "ABBA"):
        if evidence == "serial":
            die.set(serial_number=f"PCB0000{serial}")
        else:
            link = properties(
                type=11, node_to=twin, weight=15, min_bandwidth=50000, max_bandwidth=200000
            )
            write(die.kfd_node, {"io_links/0/properties": link})
    assert each(n.nvmlDeviceGetPowerUsage, gpus()) == [250_000, 45_000, 45_000, 250_000]


def test_a_second_die_alone_in_a_virtual_machine(machine, gpus):
    add_die(machine, "c6").set(gpu_busy_percent=0)
    (gpu,) = gpus()
    reads = (n.nvmlDeviceGetPowerUsage, n.nvmlDeviceGetTotalEnergyConsumption)
    assert [code(read, gpu) for read in reads] == [n.NVML_ERROR_NOT_SUPPORTED] * 2


def test_a_limit_on_an_mi250s_second_die_is_the_packages(machine, gpus):
    dies = [add_die(machine, "c1", watts=500), add_die(machine, "c6")]
    n.nvmlDeviceSetPowerManagementLimit(gpus()[1], 400_000)
    assert [int((die.hwmon / "power1_cap").read_text()) for die in dies] == [400_000_000, 0]
