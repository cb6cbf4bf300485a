"""Full-screen monitors, on an emulated terminal."""

import os
import pty
import re
import select
import subprocess
import termios
import time

import pyte

from testbed.clients import on, squeezed


def wait_for_screen(command, *patterns):
    """Run a program until its screen shows all the patterns, then quit it as a user would."""
    screen = pyte.Screen(140, 45)
    stream = pyte.ByteStream(screen)
    ours, its = pty.openpty()
    termios.tcsetwinsize(its, (screen.lines, screen.columns))
    terminal = ["TERM=linux", f"LINES={screen.lines}", f"COLUMNS={screen.columns}"]
    words = ["setsid", "--ctty", "env", *terminal, *map(str, command)]
    program = subprocess.Popen(words, stdin=its, stdout=its, stderr=its)
    deadline = time.monotonic() + 60
    missing = patterns
    try:
        while program.poll() is None and time.monotonic() < deadline:
            if select.select([ours], [], [], 0.1)[0]:
                stream.feed(os.read(ours, 1 << 16))
            if missing:
                text = squeezed("\n".join(screen.display))
                missing = [pattern for pattern in patterns if not re.search(pattern, text)]
                if not missing:
                    os.write(ours, b"q")
        assert not missing, text
        assert program.returncode == 0
    finally:
        program.kill()
        program.wait()
        os.close(ours)
        os.close(its)


def test_nvitop():
    wait_for_screen(
        [*on("mi210x8"), "nvitop", "--monitor", "full", "-U"],
        r"6 AMD Instinct MI210 Off \| 00000000:83:00.0",
        r"64C P\d+ 246W / 300W \| 12305MiB / 63.98GiB \| 96%",
        r"6 90377 C \S+ 12288MiB 96 .* job90377.py",
    )


def test_nvtop():
    # Its own AMD reader needs ioctls, which a recording cannot answer, so these figures are ours.
    wait_for_screen(
        [*on("mi210x8"), "nvtop", "--no-plot"],
        r"Device 6 \[AMD Instinct MI210\] PCIe GEN 4@16x",
        r"GPU 1700MHz MEM 1600MHz TEMP 64.C FAN N/A% POW 246 / 300 W",
        r"96%\] MEM\[[| ]*12.017Gi/63.984Gi\]",
        r"90377 \S+ 6 Compute 96% .*12288MiB .* job90377.py",
    )


def test_bottom_shows_the_card_once_from_us_and_once_from_its_own_reader():
    wait_for_screen(
        [*on("rx580"), "btm", "--basic"],
        r"(?s)(GPU\[[| ]*0.5GiB/4.0GiB\].*){2}",
    )
