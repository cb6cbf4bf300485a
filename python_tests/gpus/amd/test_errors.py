"""ECC errors and retired pages."""

import json

import pynvml as n
import pytest

from testbed.machine import write
from testbed.run import code, compile_c, python

NOT_SUPPORTED = n.NVML_ERROR_NOT_SUPPORTED


def test_ecc_and_retired_pages(radeon, gpus):
    pages = "0x00000010 : 0x00001000 : R\n0x00000020 : 0x00001000 : P"
    counts = {
        "umc_err_count": "ue: 1\nce: 20\nde: 0",
        "aca_umc": "ue: 1\nce: 20",
        "aca_gfx": "ue: 0\nce: 3",
    }
    write(
        radeon.dir / "ras",
        {"features": "feature mask: 0x0000e1ff", "gpu_vram_bad_pages": pages, **counts},
    )
    (gpu,) = gpus()
    assert n.nvmlDeviceGetEccMode(gpu) == [1, 1]
    assert [n.nvmlDeviceGetTotalEccErrors(gpu, kind, 0) for kind in (0, 1)] == [23, 1]
    assert n.nvmlDeviceGetMemoryErrorCounter(gpu, 0, 0, n.NVML_MEMORY_LOCATION_DRAM) == 20
    assert code(n.nvmlDeviceGetTotalEccErrors, gpu, 0, n.NVML_AGGREGATE_ECC) == NOT_SUPPORTED
    assert [n.nvmlDeviceGetRetiredPages(gpu, cause) for cause in (0, 1)] == [[], [0x10000, 0x20000]]
    assert n.nvmlDeviceGetRetiredPagesPendingStatus(gpu) == 1
    write(radeon.dir / "ras", {"aca_gfx": "Query currently inaccessible"})
    assert code(n.nvmlDeviceGetTotalEccErrors, gpu, 0, 0) == NOT_SUPPORTED


@pytest.mark.parametrize("file", ["aca_umc", "umc_err_count"])
def test_deferred_errors_are_uncorrected(radeon, gpus, file):
    write(radeon.dir / "ras", {file: "ue: 0\nce: 0\nde: 7", "aca_gfx": "ue: 1\nce: 0\nde: 2"})
    (gpu,) = gpus()
    assert [n.nvmlDeviceGetTotalEccErrors(gpu, kind, 0) for kind in (0, 1)] == [0, 10]
    places = (n.NVML_MEMORY_LOCATION_DRAM, n.NVML_MEMORY_LOCATION_SRAM)
    assert [n.nvmlDeviceGetMemoryErrorCounter(gpu, 1, 0, place) for place in places] == [7, 3]


@pytest.mark.parametrize("counts", [f"ue: {2**64 - 1}\nce: 0", "ue: 0\nce: 0\nde: many"])
def test_a_count_that_cannot_be_is_not_a_clean_bill(radeon, gpus, counts):
    write(radeon.dir / "ras", {"aca_umc": counts})
    assert code(n.nvmlDeviceGetTotalEccErrors, gpus()[0], 1, 0) == NOT_SUPPORTED


# Reads of the list as amdgpu_ras_sysfs_badpages_read answers them: at most a page, in whole rows.
WHOLE_ROWS = r"""
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t read(int fd, void *buffer, size_t size) {
    char name[32], path[4096] = "";
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    if (readlink(name, path, sizeof path - 1) > 0 && strstr(path, "gpu_vram_bad_pages"))
        size = ((size < 4096 ? size : 4096) - 1) / 28 * 28;
    return syscall(SYS_read, fd, buffer, size);
}
"""


def test_every_retired_page_is_listed(radeon, tmp_path):
    (tmp_path / "rows.c").write_text(WHOLE_ROWS)
    driver = compile_c(tmp_path / "rows.c", tmp_path / "rows.so", "-shared", "-fPIC")
    for count in (0, 146, 147, 320, 2000):
        rows = "".join(f"0x{page:08x} : 0x00001000 : R\n" for page in range(count))
        write(radeon.dir / "ras", {"gpu_vram_bad_pages": rows.encode()})
        script = (
            "n.nvmlInit(); print(n.nvmlDeviceGetRetiredPages(n.nvmlDeviceGetHandleByIndex(0), 1))"
        )
        listed = json.loads(python(script, ["env", f"LD_PRELOAD={driver}"]).stdout)
        assert listed == [page * 4096 for page in range(count)]
