"""The library's threads in a process that has imported PyTorch, with its thread-locals and keys."""

from testbed import MIB
from testbed.run import python

SAMPLE = """
    import os, time, torch

    def address_space():
        return int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")

    def joules_in_two_seconds():
        first = n.nvmlDeviceGetTotalEnergyConsumption(gpu)
        time.sleep(2)
        return (n.nvmlDeviceGetTotalEnergyConsumption(gpu) - first) // 1000

    class InAWorker(torch.utils.data.Dataset):
        __len__ = lambda self: 1
        __getitem__ = lambda self, index: joules_in_two_seconds()

    n.nvmlInit()
    gpu, before = n.nvmlDeviceGetHandleByIndex(0), address_space()
    print(joules_in_two_seconds(), address_space() - before)
    print(*(int(it) for it in torch.utils.data.DataLoader(InAWorker(), num_workers=1)))
    n.nvmlShutdown()
"""


def test_energy_after_import_torch_and_in_a_data_loaders_worker(radeon):
    """The card draws 150 W. Each of two threads has a stack of 8 MiB and a heap of 64."""
    result = python(SAMPLE, ["prlimit", f"--stack={8 * MIB}"])
    joules, address_space, joules_in_worker = map(int, result.stdout.split())
    assert min(joules, joules_in_worker) > 0.9 * 300
    assert address_space < 2 * 72 * MIB * 1.25
    assert "omnivml" not in result.stderr
