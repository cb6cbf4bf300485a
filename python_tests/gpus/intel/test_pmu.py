"""Load from the perf counters, against a stand-in for both drivers' PMUs."""

import ast
import itertools
import sys
from pathlib import Path

import pytest

import testbed
from testbed.machine import write
from testbed.run import compile_c, python
from testbed.vendors import add_intel

RENDER, COPY, VIDEO, COMPUTE = 0, 1, 2, 4
NAMES = {RENDER: "rcs", COPY: "bcs", VIDEO: "vcs", COMPUTE: "ccs"}
# Each engine's GT, class and instance.
ARC = [(0, RENDER, 0), (0, COPY, 0), (0, VIDEO, 0), (0, VIDEO, 1)] + [
    (0, COMPUTE, i) for i in range(4)
]
PRELUDE = """
import glob, os, pathlib, threading, time
n.nvmlInit()
gpu = n.nvmlDeviceGetHandleByIndex(0)
load = lambda: n.nvmlDeviceGetUtilizationRates(gpu).gpu
video = lambda: n.nvmlDeviceGetDecoderUtilization(gpu)[0]
def put(path, text):
    pathlib.Path(path + '.new').write_text(text); os.rename(path + '.new', path)
def counters(tables='/proc/self/task/*'):
    def target(link):
        try: return os.readlink(link)
        except OSError: return ''
    return sum(target(link).startswith(os.environ['PMU']) for link in glob.glob(tables + '/fd/*'))
def closes(action=lambda: None):
    for _ in range(600):
        action()
        if not counters(): return True
        time.sleep(0.05)
    return False
"""


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    library = tmp_path_factory.mktemp("pmu") / "pmu.so"
    compile_c(Path(testbed.__file__).with_name("intel_pmu.c"), library, "-shared", "-fPIC")
    return library


class Pmu:
    def __init__(self, gpu, folder, library):
        self.gpu, self.library = gpu, library
        self.state, self.log = folder / "pmu", folder / "calls"
        self.environment = [f"PMU={self.state}", f"PMU_LOG={self.log}", "PMU_IS_LIVE=1"]
        self.name = f"{gpu.driver}_{gpu.card.address.replace(':', '_')}"
        self.engines, self.functions, self.sandbox = ARC, 0, []
        self.set_user(capabilities=1 << 38)

    def set_user(self, capabilities=0, paranoia=2, seccomp=0):
        status = f"Name:\tpython\nCapEff:\t{capabilities:016x}\nSeccomp:\t{seccomp}"
        files = {"thread-self/status": status, "sys/kernel/perf_event_paranoid": paranoia}
        write(self.gpu.machine.root / "proc", files)

    def text(self, loads):
        """`loads` are percentages by engine, or by engine and function."""
        rows = {(*engine, 0): 0 for engine in self.engines}
        rows |= {(*key, 0)[:4]: load for key, load in loads.items()}
        numbers = itertools.chain.from_iterable((*key, load) for key, load in rows.items())
        return " ".join(map(str, [self.gpu.driver, self.functions, *numbers]))

    def ask(self, loads, *lines):
        """Runs a script, whose last line is the value that it gives."""
        if self.gpu.driver == "xe":
            events = {"engine-active-ticks": "event=0x02", "engine-total-ticks": "event=0x03"}
        else:
            events = {"rc6-residency": "config=0x100003"}
            for _, kind, instance in self.engines:
                for sample, name in enumerate(["busy", "wait", "sema"]):
                    config = kind << 12 | instance << 4 | sample
                    events[f"{NAMES[kind]}{instance}-{name}"] = f"config={config:#x}"
                    events[f"{NAMES[kind]}{instance}-{name}.unit"] = "ns"
        folder = self.gpu.machine.root / "sys/bus/event_source/devices" / self.name
        write(folder, {"type": 23, "cpumask": 3})
        write(folder / "events", events)
        self.state.write_text(self.text(loads))
        script = PRELUDE + "\n".join([*lines[:-1], f"print(({lines[-1]}))"])
        wrapper = [*self.sandbox, "env", f"LD_PRELOAD={self.library}", *self.environment]
        return ast.literal_eval(python(script, wrapper).stdout)

    def change(self, loads):
        return f"put('{self.state}', '{self.text(loads)}')"


@pytest.fixture(params=["i915", "xe"])
def pmu(request, machine, tmp_path, stand_in):
    gpu = add_intel(machine, request.param)
    return Pmu(gpu, tmp_path, stand_in)


def about(*figures):
    # xe's two counters are read one after the other, and a busy machine may pause between them.
    return pytest.approx(figures, abs=15) if any(figures) else figures


@pytest.mark.parametrize(
    ("loads", "expected"),
    [
        ({(0, RENDER, 0): 30}, (30, 0)),
        ({(0, COMPUTE, 2): 100}, (100, 0)),
        ({(0, COMPUTE, i): 25 for i in range(4)}, (25, 0)),
        ({(0, RENDER, 0): 30, (0, COMPUTE, 0): 40}, (70, 0)),
        ({(0, VIDEO, 1): 60}, (0, 60)),
        ({(0, COPY, 0): 90}, (0, 0)),
    ],
)
def test_the_work_of_processes_that_we_cannot_see(pmu, loads, expected):
    assert pmu.ask(loads, "load(), video()") == about(*expected)


def test_the_second_tile_of_a_max(pmu):
    pmu.gpu.add_gt(tile=1)
    busy = (1, COMPUTE, 1 if pmu.gpu.driver == "i915" else 0)
    pmu.engines = [(0, COMPUTE, 0), busy]
    assert pmu.ask({busy: 80}, "load(),") == about(80)


@pytest.mark.parametrize("pmu", ["xe"], indirect=True)
def test_the_work_of_virtual_functions(pmu):
    for number in (1, 2):
        pmu.gpu.add_virtual_function(number)
    pmu.functions = 2
    assert pmu.ask({(0, RENDER, 0, 1): 30, (0, RENDER, 0, 2): 40}, "load(),") == about(70)


@pytest.mark.parametrize(("slot", "expected"), [(False, 50), (True, 0)])
def test_i915s_plain_name_is_the_integrated_gpus(machine, tmp_path, stand_in, slot, expected):
    pmu = Pmu(add_intel(machine, "i915", 0x56A5 if slot else 0x9A49, slot), tmp_path, stand_in)
    pmu.name = "i915"
    assert pmu.ask({(0, RENDER, 0): 50}, "load()") == expected


@pytest.mark.parametrize(
    ("user", "is_tried"),
    [
        ({}, False),
        ({"paranoia": 0}, True),
        ({"capabilities": 1 << 21}, True),
        ({"capabilities": 1 << 38, "seccomp": 2}, True),
    ],
)
def test_the_call_is_made_only_where_it_is_allowed(pmu, user, is_tried):
    pmu.set_user(**user)
    assert pmu.ask({(0, RENDER, 0): 50}, "load(),") == about(50 if is_tried else 0)
    assert pmu.log.exists() == is_tried


# Runs a command under a filter that gives perf_event_open an action, and allows all other calls.
FILTERED = """
import ctypes, platform, struct, subprocess, sys
call = {"x86_64": 298, "aarch64": 241}[platform.machine()]
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, call), (6, 0, 0, int(sys.argv[1])), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl = ctypes.CDLL(None).prctl
prctl.argtypes = [ctypes.c_int, ctypes.c_ulong, ctypes.c_char_p, ctypes.c_ulong, ctypes.c_ulong]
assert prctl(38, 1, None, 0, 0) == 0
assert prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0) == 0
sys.exit(subprocess.call(sys.argv[2:]))
"""
ALLOW, KILL_PROCESS, KILL_THREAD, TRAP = 0x7FFF0000, 0x80000000, 0, 0x30000


@pytest.mark.parametrize(
    ("is_containers", "action", "expected"),
    [
        (True, ALLOW, 50),
        (True, KILL_PROCESS, 0),
        (True, KILL_THREAD, 0),
        (True, TRAP, 0),
        (False, KILL_PROCESS, 0),
    ],
)
def test_under_a_seccomp_filter(pmu, is_containers, action, expected):
    container = ["unshare", "-Urpf", "--mount-proc"] if is_containers else []
    pmu.sandbox = [*container, sys.executable, "-c", FILTERED, action]
    busy, signals = pmu.ask(
        {(0, RENDER, 0): 50},
        "import signal; signals = []; signal.signal(signal.SIGCHLD, lambda *_: signals.append(1))",
        "load(), signals",
    )
    assert ((busy,), signals) == (about(expected), [])


@pytest.mark.parametrize("pmu", ["i915"], indirect=True)
def test_engines_that_work_together_count_no_longer_than_the_gpu_is_up(pmu):
    idle = next(pmu.gpu.card.dir.rglob("*_residency_ms"))
    [busy] = pmu.ask(
        {(0, RENDER, 0): 45, (0, COMPUTE, 0): 45},
        "load(); start = time.monotonic(); time.sleep(3)",
        f"put('{idle}', str(5000 + int(550 * (time.monotonic() - start))))",
        "load(),",
    )
    assert 40 <= busy < 60


def test_a_captures_pmu_is_not_this_machines(pmu):
    pmu.environment.remove("PMU_IS_LIVE=1")
    assert pmu.ask({(0, RENDER, 0): 50}, "load()") == 0
    assert not pmu.log.exists()


@pytest.mark.parametrize("errno", [1, 13, 24])
def test_a_refusal_leaves_the_visible_processes_and_is_not_asked_for_again(pmu, errno):
    pmu.functions = -errno
    assert pmu.ask({(0, RENDER, 0): 50}, "load(), video()") == (0, 0)
    assert pmu.log.read_text() == "."


def test_the_host_can_neither_see_nor_close_the_counters(pmu):
    first, held, hosts, second, child, is_closed = pmu.ask(
        {(0, RENDER, 0): 30},
        "first = load(); held, hosts = counters(), counters('/proc/self')",
        f"os.closerange(3, 1000); {pmu.change({(0, RENDER, 0): 80})}; time.sleep(0.15); second = load()",
        "pid = os.fork() or os._exit(load())",
        "child = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]); n.nvmlShutdown()",
        "first, held, hosts, second, child, closes()",
    )
    assert (first, second, child) == about(30, 80, 80)
    assert held > 0 and hosts == 0 and is_closed


@pytest.mark.parametrize("pmu", ["xe"], indirect=True)
def test_xes_counters_never_hold_an_idle_gpu_awake(pmu):
    """xe_pmu_event_init takes a runtime PM reference, which lasts until the counter is closed."""
    held, when_idle, when_busy_again, when_forgotten = pmu.ask(
        {(0, RENDER, 0): 30},
        f"load(); held = counters(); {pmu.change({})}; time.sleep(0.15)",
        "when_idle = load(), counters()",
        f"{pmu.change({(0, RENDER, 0): 30})}; time.sleep(0.15); when_busy_again = load()",
        "held, when_idle, when_busy_again, closes()",
    )
    assert held > 0 and when_idle == (0, 0) and when_busy_again > 0 and when_forgotten


@pytest.mark.parametrize("pmu", ["xe"], indirect=True)
@pytest.mark.parametrize("state", ["suspended", "powered down"])
def test_xes_counters_are_not_opened_on_a_gpu_that_is_known_to_be_idle(pmu, state):
    if state == "suspended":
        pmu.gpu.card.set_power(runtime_status="suspended")
    pmu.gpu.set_idle_time("always")
    assert pmu.ask({}, "load(), video()") == (0, 0)
    assert not pmu.log.exists()
