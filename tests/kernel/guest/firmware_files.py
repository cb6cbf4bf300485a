"""The files that the driver asks for. Nothing runs them, so each is a header and zeros."""

import struct
from pathlib import Path

FOLDER = Path("/lib/firmware/amdgpu")
SIZE, HEADER_SIZE, CODE_SIZE, VERSION = 0x1000, 0x100, 0x400, 131


def write(name: str, major: int = 1, minor: int = 0) -> None:
    """`major` and `minor` give the header's format, a `common_firmware_header`."""
    fields = SIZE, HEADER_SIZE, major, minor, 0, 0, VERSION, CODE_SIZE, HEADER_SIZE
    (FOLDER / f"{name}.bin").write_bytes(struct.pack("<2I4H3I", *fields).ljust(SIZE, b"\0"))


def write_firmware_files() -> None:
    FOLDER.mkdir(parents=True)
    for chip in "sienna_cichlid", "yellow_carp", "aldebaran":
        for part in ["pfp", "me", "ce", "mec", "mec2", "sdma", "smc", "vcn", "sos", "ta", "dmcub"]:
            write(f"{chip}_{part}")
        write(f"{chip}_rlc", major=2)
    for chip in "gc_11_0_0", "gc_12_0_1":
        for part in "pfp", "me", "mec", "rlc":
            write(f"{chip}_{part}", major=2)
        for part in "imu", "mes_2", "mes", "mes1", "uni_mes":
            write(f"{chip}_{part}")
    for name in "smu_13_0_0", "smu_14_0_3", "vcn_4_0_0", "vcn_5_0_0":
        write(name)
    write("sdma_6_0_0", major=2)
    write("sdma_7_0_1", major=3)
