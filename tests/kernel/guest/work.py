"""Users of the GPU, who make the calls that Mesa and HIP make. The jobs that they send are empty.

The layouts are those of the kernel's amdgpu_drm.h and kfd_ioctl.h.
"""

import ctypes
import fcntl
import os
import struct
import threading
import time
from pathlib import Path

from .card import Card

WRITE, READ_WRITE = 1, 3
MIB = 1 << 20

GEM_CREATE, CTX, CS, GEM_VA, WAIT_CS = 0x40, 0x42, 0x44, 0x48, 0x49
DOMAIN_VRAM, NO_CPU_ACCESS, ALWAYS_VALID = 4, 2, 64
OP_MAP, READ_WRITE_EXECUTE, OP_ALLOC_CTX, CHUNK_IB = 1, 0xE, 1, 1

ACQUIRE_VM, ALLOC_MEMORY, MAP_MEMORY = 0x15, 0x16, 0x18
KFD_VRAM, KFD_WRITABLE = 1, 1 << 31

# Where the buffer lies for the GPU.
ADDRESS = 1 << 32


def ioctl(
    fd: int, kind: str, number: int, layout: str, *fields: int, direction: int = READ_WRITE
) -> tuple[int, ...]:
    buffer = bytearray(struct.pack(layout, *fields))
    fcntl.ioctl(fd, direction << 30 | len(buffer) << 16 | ord(kind) << 8 | number, buffer)
    return struct.unpack(layout, buffer)


class Graphics:
    """Holds video memory through the render node, and can draw."""

    def __init__(self, card: Card, mib: int = 16) -> None:
        self.fd = card.open()
        request = mib * MIB, 4096, DOMAIN_VRAM, NO_CPU_ACCESS | ALWAYS_VALID
        handle = ioctl(self.fd, "d", GEM_CREATE, "4Q", *request)[0] & 0xFFFFFFFF
        mapping = handle, 0, OP_MAP, READ_WRITE_EXECUTE, ADDRESS, 0, mib * MIB
        ioctl(self.fd, "d", GEM_VA, "4I3Q", *mapping, direction=WRITE)
        self.context = ioctl(self.fd, "d", CTX, "4I", OP_ALLOC_CTX, 0, 0, 0)[0]

    def draw(self) -> None:
        """Sends a job and waits for it, which takes the card's `job_ms`."""
        job = ctypes.create_string_buffer(struct.pack("2IQ4I", 0, 0, ADDRESS, 32, 0, 0, 0))
        chunk = ctypes.create_string_buffer(struct.pack("2IQ", CHUNK_IB, 8, ctypes.addressof(job)))
        chunks = ctypes.c_uint64(ctypes.addressof(chunk))
        sent = ioctl(self.fd, "d", CS, "4IQ", self.context, 0, 1, 0, ctypes.addressof(chunks))
        ioctl(self.fd, "d", WAIT_CS, "2Q4I", sent[0], 2**63 - 1, 0, 0, 0, self.context)

    def keep_drawing(self, pause: float = 0) -> None:
        """Draws in a thread until the process ends, with a pause in seconds after each job."""

        def draw_for_ever() -> None:
            while True:
                self.draw()
                time.sleep(pause)

        threading.Thread(target=draw_for_ever, daemon=True).start()


def kfd_id(card: Card) -> int:
    minor = card.path("drm/renderD*").name.removeprefix("renderD")
    for node in Path("/sys/class/kfd/kfd/topology/nodes").iterdir():
        if f"drm_render_minor {minor}\n" in (node / "properties").read_text():
            return int((node / "gpu_id").read_text())
    raise LookupError(f"KFD has no node for {card.address}")


class Compute:
    """Holds video memory through KFD. It has no queue."""

    def __init__(self, card: Card, mib: int = 16) -> None:
        self.kfd, self.fd, gpu = os.open("/dev/kfd", os.O_RDWR), card.open(), kfd_id(card)
        ioctl(self.kfd, "K", ACQUIRE_VM, "2I", self.fd, gpu, direction=WRITE)
        if mib:
            request = ADDRESS, mib * MIB, 0, 0, gpu, KFD_VRAM | KFD_WRITABLE
            handle = ioctl(self.kfd, "K", ALLOC_MEMORY, "4Q2I", *request)[2]
            gpus = ctypes.c_uint32(gpu)
            ioctl(self.kfd, "K", MAP_MEMORY, "2Q2I", handle, ctypes.addressof(gpus), 1, 0)
