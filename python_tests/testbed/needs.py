"""A pytest plugin: a test skips when it starts a tool that does not work on this machine.

With `--no-skips`, as in CI, every skip is a failure.
"""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Generator
from typing import Any

import pytest

# A command that proves each tool to work, and the reason to give if it does not. Containers and
# some distributions forbid tracing or user namespaces, though the programs are installed.
TOOLS = {
    "c++": ("c++ --version", "needs a C++ compiler"),
    "chrt": ("chrt --fifo 1 true", "needs the right to run in real time"),
    "socket_wrapper": (
        "LD_PRELOAD=libsocket_wrapper.so grep -q socket_wrapper /proc/self/maps",
        "needs socket_wrapper",
    ),
    "strace": ("strace -o /dev/null true", "needs strace, and the right to trace"),
    "unshare": ("unshare -Urmn mount -t tmpfs none /sys", "needs user namespaces"),
    "valgrind": ("valgrind --version", "needs Valgrind"),
}
_missing: dict[str, str] = {}
_skips_fail = False


def require(tool: str) -> None:
    """Skip unless one of TOOLS works. A test needs this only if a script starts the tool for it."""
    __tracebackhide__ = True
    if tool in _missing:
        pytest.skip(_missing[tool])


def _check_command(event: str, details: tuple[Any, ...]) -> None:
    __tracebackhide__ = True
    if event == "subprocess.Popen":
        # Not just the first word: the tool may stand behind a wrapper such as `env`.
        for word in details[1]:
            require(str(word))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--no-skips", action="store_true", help="count a skip as a failure")


def pytest_configure(config: pytest.Config) -> None:
    global _skips_fail
    _skips_fail = config.getoption("--no-skips")
    for tool, (probe, reason) in TOOLS.items():
        if subprocess.run(probe, shell=True, capture_output=True, check=False).returncode != 0:
            _missing[tool] = reason
    sys.addaudithook(_check_command)


def _refuse_skip(report: pytest.TestReport | pytest.CollectReport) -> None:
    if _skips_fail and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"--no-skips: {report.longrepr}"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    _refuse_skip(report)
    # pytest does not count the failure of a test that is marked as expected to fail.
    if report.failed and hasattr(report, "wasxfail"):
        del report.wasxfail
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report() -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    _refuse_skip(report)
    return report
