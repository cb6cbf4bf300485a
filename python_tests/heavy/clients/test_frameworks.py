"""PyTorch's and NCCL's call sequences. The frameworks themselves need a working CUDA."""

from pathlib import Path

import pytest

from testbed import GIB
from testbed.clients import output
from testbed.recorded import nvidia_header
from testbed.run import compile_c

# In the order of the KFD nodes. The first four share one XGMI hive, and the others another.
MI210S = [f"0000:{bus}:00.0" for bus in ["63", "43", "03", "26", "e3", "c3", "83", "a3"]]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = Path(__file__).with_name("frameworks.c")
    flags = [f"-I{nvidia_header().parent}", "-Wno-deprecated-declarations", "-ldl"]
    return compile_c(source, tmp_path_factory.mktemp("c") / "frameworks", *flags)


def test_pytorch(program):
    holders = {0: f" 90210={40 * GIB}", 1: f" 90210={41 * GIB}", 6: f" 90377={12 * GIB}"}
    assert output("mi210x8", program, "pytorch", *MI210S).splitlines() == [
        "cuda 13000",
        *(f"gpu {index} processes{holders.get(index, '')}" for index in range(8)),
    ]


def test_pytorch_is_not_told_of_the_compositor(program):
    printed = output("framework16", program, "pytorch", "0000:03:00.0", "0000:64:00.0")
    assert printed.splitlines()[1:] == [f"gpu 0 processes 48211={3 * GIB}", "gpu 1 processes"]


def test_nccl_finds_the_two_hives(program):
    rows = output("mi210x8", program, "nccl", *MI210S).splitlines()
    assert len(rows) == 8
    for index, row in enumerate(rows):
        head, _, links = row.partition(" links ")
        hive = MI210S[:4] if index < 4 else MI210S[4:]
        assert head == f"gpu {index} sm_86 peers yyyyyyyy"
        assert sorted(links.lower().split()) == sorted(
            f"0000{other}" for other in hive if other != MI210S[index]
        )


def test_nccl_on_gpus_that_cannot_reach_each_other(program):
    printed = output("framework16", program, "nccl", "0000:03:00.0", "0000:64:00.0")
    assert printed.splitlines() == ["gpu 0 sm_86 peers yn links", "gpu 1 sm_86 peers ny links"]
