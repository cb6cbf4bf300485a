"""A fault during discovery never leaves a GPU out in silence, and does not outlast its cause."""

import pynvml as n
import pytest

from testbed.run import python

COUNT = "n.nvmlInit(); print(n.nvmlDeviceGetCount())"


def break_for_now(path):
    """Makes reads of a file give EIO, and returns the function that mends it."""
    text = path.read_text()
    path.unlink()
    path.symlink_to("/proc/self/mem")

    def mend():
        path.unlink()
        path.write_text(text)

    return mend


@pytest.fixture
def cards(machine):
    return [machine.add_radeon(f"0000:0{bus}:00.0") for bus in (3, 4, 5)]


def test_init_fails_while_a_node_is_unreadable(cards, lib, gpus):
    mend = break_for_now(cards[1].kfd_node / "properties")
    assert lib.nvmlInit_v2() != 0
    mend()
    assert len(gpus()) == 3


def test_a_uuid_made_from_an_unread_id_is_not_kept(cards, gpus, monkeypatch):
    right = n.nvmlDeviceGetUUID(gpus()[1])
    monkeypatch.setenv("OMNIVML_DEVICES", "all")
    mend = break_for_now(cards[1].dir / "device")
    assert len(gpus()) == 3
    mend()
    assert n.nvmlDeviceGetUUID(gpus()[1]) == right


@pytest.mark.parametrize("errno", ["EIO", "EBUSY", "EMFILE", "EINTR"])
@pytest.mark.parametrize("where", ["node", "nodes", "cards"])
def test_one_failed_read_is_tried_again(machine, cards, errno, where):
    path = {
        "node": cards[1].kfd_node / "properties",
        "nodes": cards[1].kfd_node.parent,
        "cards": machine.root / "sys/class/drm",
    }[where]
    strace = ["strace", "-qq", "-o/dev/null", "-P", path, f"-einject=openat:error={errno}:when=1"]
    assert python(COUNT, strace).stdout == "3\n"
