"""What loading a vendor's library apart from the host leaves behind."""

from testbed import rocm_smi
from testbed.run import python

WRITABLE = """
for line in open("/proc/self/maps"):
    addresses, rights, offset, *_ = line.split()
    if "librocm_smi64" in line and "w" in rights:
        start, end = (int(address, 16) for address in addresses.split("-"))
        print(offset, end - start)
"""


def test_no_more_of_it_is_writable_than_the_loader_leaves(radeon, tmp_path, monkeypatch):
    """Release 5's stand-in aborts unless its import of shm_open has been replaced."""
    prefix = rocm_smi.install(tmp_path / "rocm", major=5)
    plain = python(f"import ctypes; ctypes.CDLL('{prefix}/lib/librocm_smi64.so.1')\n{WRITABLE}")
    monkeypatch.setenv("OMNIVML_BACKENDS", "rocm-smi")
    monkeypatch.setenv("ROCM_PATH", str(prefix))
    assert python(f"n.nvmlInit()\n{WRITABLE}").stdout == plain.stdout != ""
