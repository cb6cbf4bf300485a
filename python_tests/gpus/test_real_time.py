"""The built library and nvidia-smi on the modelled drivers, with real threads and real time."""

import pytest

from testbed.drivers import live_machine

KERNELS = ["6.12", "7.2"]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("model", ["Rx6600", "ArcB580", "Hd7870M", "OrinNano"])
def test_nvidia_smi_wakes_nothing(kernel, model):
    with live_machine(kernel, model) as machine:
        for arguments in [[], ["-q"], ["-L"], ["dmon", "-c", 1], ["pmon", "-c", 1], ["topo", "-m"]]:
            assert machine.smi(*arguments).returncode == 0
            assert machine.card.truth()["woken_by"] == [], arguments


@pytest.mark.parametrize("kernel", KERNELS)
def test_nvidia_smi_shows_a_card_asleep_and_at_work(kernel):
    query = ["--query-gpu=utilization.gpu,power.draw,clocks.gr", "--format=csv,noheader,nounits"]
    with live_machine(kernel, "Rx6600") as machine:
        assert machine.smi(*query).stdout == "0, 0.00, 0\n"
        machine.card.start_job(80)
        truth = machine.card.truth()
        expected = f"80, {truth['watts']:.2f}, {truth['graphics_clock']}\n"
        assert machine.smi(*query).stdout == expected


@pytest.mark.parametrize("kernel", KERNELS)
def test_nvidia_smi_changes_a_sleeping_card(kernel):
    with live_machine(kernel, "Rx6900Xt") as machine:
        for arguments in [["-lgc", "1000,1800"], ["-pl", 240]]:
            assert machine.smi(*arguments).returncode == 0
        truth = machine.card.truth()
        assert (truth["graphics_range"], truth["power_limit"]) == ([1000, 1800], 240)


def test_the_first_energy_call_finds_an_arc_asleep():
    script = """
        import pynvml
        pynvml.nvmlInit()
        gpu = pynvml.nvmlDeviceGetHandleByIndex(0)
        truths = [card.truth()]
        start = pynvml.nvmlDeviceGetTotalEnergyConsumption(gpu)
        card.start_job(100)
        time.sleep(1)
        truths.append(card.truth())
        joules = (pynvml.nvmlDeviceGetTotalEnergyConsumption(gpu) - start) / 1000
        truths.append(card.truth())
        card.end_job()
        card.wait_until_asleep()
        result = joules, truths
    """
    with live_machine("7.2", "ArcB580") as machine:
        joules, (first, working, last) = machine.evaluate(script)
    assert first["asleep"] and len(last["woken_by"]) == 1
    assert 0.98 * working["watts"] <= joules <= 1.02 * (last["joules"] - first["joules"])
