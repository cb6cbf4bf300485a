"""Radeons on the `radeon` driver."""

import pynvml as n

from testbed.run import code


def test_what_sysfs_has(machine, gpus):
    card = machine.add_card("radeon", "0000:01:00.0", 0x1002, 0x6818)
    card.set(revision="0x00")
    card.set_hwmon(name="radeon", temp1_input=41_000, temp1_crit=120_000, freq1_input=450_000_000)
    card.set_hwmon(pwm1=102, pwm1_enable=2)
    [gpu] = gpus()
    assert n.nvmlDeviceGetName(gpu) == "AMD Radeon HD 7800 Series"
    assert n.nvmlDeviceGetTemperature(gpu, 0) == 41
    assert n.nvmlDeviceGetTemperatureThreshold(gpu, n.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN) == 120
    assert n.nvmlDeviceGetClockInfo(gpu, n.NVML_CLOCK_GRAPHICS) == 450
    assert n.nvmlDeviceGetFanSpeed(gpu) == 40
    for call in (n.nvmlDeviceGetMemoryInfo, n.nvmlDeviceGetUtilizationRates):
        assert code(call, gpu) == n.NVML_ERROR_NOT_SUPPORTED

    card.set_hwmon(freq1_input=0)
    assert code(n.nvmlDeviceGetClockInfo, gpus()[0], 0) == n.NVML_ERROR_NOT_SUPPORTED
