"""Among thousands of processes, calls stay cheap and lists stay true.

Where only the growth with the crowd is in question, 300 processes show it as well as 2,000.
"""

import os
import shutil
import time
from contextlib import ExitStack

import pytest

from testbed import GIB, MIB
from testbed.cost import add_jobs, add_radeons, scans_of_proc
from testbed.crowd import Monitor, Program, Programs, add_crowd, let_idle, on, real_crowd
from testbed.machine import Machine, amdgpu_client, write
from testbed.run import run
from testbed.vendors import add_intel, add_jetson

CROWD, SMALL_CROWD = range(1000, 3000), range(1000, 1300)
OWN_PIDS = ("--pid", "--fork", "--mount-proc")
OWN_PIDS_WITH_THE_HOSTS_PROC = ("--pid", "--fork")
NODE = "/dev/dri/renderD128"
# A scan is shared for half a second at most.
A_MOMENT = 0.55


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return Programs.build(tmp_path_factory.mktemp("programs"))


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(programs, machine, tmp_path, stack):
    def start(wrapper=None):
        log = tmp_path / f"strace-{time.monotonic_ns()}"
        return stack.enter_context(Monitor(programs.monitor, wrapper or on(machine), log))

    return start


def cheap(monitor, work, limit):
    answer = monitor.do(work)
    assert len(answer.calls) < limit, "\n".join(answer.calls[:200])
    return answer.figures


def later(monitor, work, limit):
    time.sleep(A_MOMENT)
    return cheap(monitor, work, limit)


def test_an_idle_radeons_sensors_cost_the_same_in_any_crowd(machine, radeon, start):
    radeon.set(gpu_busy_percent=0)
    # With this delay the sensors are read again during the test.
    let_idle(radeon, delay=0)
    machine.add_process(20, "Xorg", {4: amdgpu_client(radeon, 1, gfx=1000)})
    add_crowd(machine, SMALL_CROWD)
    monitor = start()
    monitor.do("temperature")
    sensors = {"temperature": 55, "load": 0, "power": 150_000, "megahertz": 1790, "fan": 40}
    for work, expected in sensors.items():
        assert later(monitor, work, 100) == [expected]
    assert cheap(monitor, "decoder", 100) == [0]
    add_crowd(machine, range(5000, 5300))
    assert later(monitor, "load", 100) == [0]


def test_an_idle_radeon_among_real_processes(machine, radeon, programs, start, stack):
    radeon.set(gpu_busy_percent=0)
    let_idle(radeon)
    inside = stack.enter_context(real_crowd(programs, machine, 300, *OWN_PIDS))
    monitor = start(inside)
    monitor.do("load")
    newcomer = stack.enter_context(Program(inside))
    time.sleep(A_MOMENT)
    answer = monitor.do("load")
    assert (answer.figures, len(answer.calls) < 100) == ([0], True)
    assert not any(f"/proc/{newcomer.pid}/" in call for call in answer.calls)
    assert scans_of_proc(answer.calls) == 0
    radeon.set(gpu_busy_percent=80)
    radeon.set_interrupts(1)
    assert later(monitor, "load", 100) == [80]


@pytest.mark.parametrize("driver", ["i915", "xe"])
@pytest.mark.parametrize("sign", ["interrupt", "usage"])
def test_an_idle_arc_is_cheap_and_shows_anyones_work_at_once(machine, start, driver, sign):
    arc = add_intel(machine, driver)
    let_idle(arc.card, delay=60_000)
    channel = {"i915": "temp1_input", "xe": "temp2_input"}[driver]
    arc.card.set_hwmon(**{channel: 40_000})
    arc.add_client(20, render=5)
    add_crowd(machine, SMALL_CROWD)
    monitor = start()
    monitor.do("temperature")
    time.sleep(1.1)
    monitor.do("temperature")
    arc.card.set_hwmon(**{channel: 70_000})
    assert later(monitor, "temperature", 100) == [40]
    if sign == "interrupt":
        arc.card.set_interrupts(1)
    else:
        arc.card.set_power(runtime_usage=1)
    assert cheap(monitor, "temperature", 100) == [70]


def test_intels_load_searches_only_if_the_gpu_has_been_up(machine, start):
    arc = add_intel(machine, "xe")
    add_crowd(machine, SMALL_CROWD)
    monitor = start()
    monitor.do("load")
    # Powered down for longer than any time that this test can take.
    arc.set_idle_time(10**6)
    assert later(monitor, "load", 100) == [0]
    arc.add_client(1100, render=0, elapsed=0)
    later(monitor, "load", 1200)
    arc.add_client(1100, render=10**12, elapsed=10**12)
    assert later(monitor, "load", 1200) == [100]


def test_a_sleeping_arcs_memory_needs_no_search(machine, start):
    arc = add_intel(machine, "xe")
    arc.add_client(20, device=GIB)
    add_crowd(machine, SMALL_CROWD)
    monitor = start()
    assert monitor.do("mebibytes").figures == [1024]
    arc.card.set_power(runtime_status="suspended")
    assert later(monitor, "mebibytes", 100) == [1024]
    shutil.rmtree(machine.root / "proc/20")
    assert cheap(monitor, "mebibytes", 100) == [0]


def test_the_lists_among_2000_processes_as_files(machine, start):
    cards = add_radeons(machine, 8)
    add_jobs(machine, cards)
    add_crowd(machine, CROWD)
    monitor = start()
    assert cheap(monitor, "compute", 600) == list(range(100, 108))
    assert monitor.do("graphics").figures == []
    assert later(monitor, "graphics", 8000) == []

    def client(pid, descriptor):
        machine.add_process(pid, "game", {descriptor: amdgpu_client(cards[0], pid, vram=MIB)})

    client(500, 4)
    client(1100, 30)
    # These two keep their number of descriptors.
    client(1200, 7)
    shutil.rmtree(machine.root / "proc/1300")
    add_crowd(machine, range(1300, 1301))
    client(1300, 7)
    assert later(monitor, "graphics", 8000) == [500, 1100, 1200, 1300]

    machine.add_process(1200, "game", {7: ("/dev/null", "pos:\t0\nflags:\t02")})
    shutil.rmtree(machine.root / "proc/500")
    assert later(monitor, "graphics", 8000) == [1100, 1300]
    assert cheap(monitor, "busy", 8000) == list(range(100, 108))


def test_utilisation_searches_a_crowd_only_now_and_then(machine, radeon, start):
    add_crowd(machine, CROWD)
    monitor = start()
    monitor.do("busy")
    # An old process opens the GPU, which only a whole search can find.
    machine.add_process(1100, "browser", {4: amdgpu_client(radeon, 1, gfx=0)})
    time.sleep(1.55)
    searched = time.monotonic()
    assert scans_of_proc(monitor.do("busy").calls) == 1
    machine.add_process(1100, "browser", {4: amdgpu_client(radeon, 1, gfx=10**12)})
    time.sleep(A_MOMENT)
    answer = monitor.do("busy")
    assert answer.figures == [1100]
    # On a slow test machine the next search may be due.
    assert len(answer.calls) < 200 or time.monotonic() > searched + 1.5


def test_the_graphics_list_among_2000_real_processes(machine, radeon, programs, start, stack):
    inside = stack.enter_context(real_crowd(programs, machine, 2000, *OWN_PIDS))
    late, swapping, threaded = (stack.enter_context(Program(inside)) for _ in range(3))
    descriptor = swapping.open("/dev/null")
    # Its first thread sleeps on, while a second one takes the orders.
    orders = "lambda: [print(eval(line), flush=True) for line in sys.stdin]"
    threaded.ask(
        f"(second := threading.Thread(target={orders})).start(), print(flush=True), second.join()"
    )
    with Program(inside) as ending:
        monitor = start(inside)
        assert monitor.do("graphics").figures == []
        assert later(monitor, "graphics", 8000) == []

    late.ask(f"print({ending.pid - 1}, file=open('/proc/sys/kernel/ns_last_pid', 'w'))")
    heir = stack.enter_context(Program(inside))
    assert heir.pid == ending.pid
    for program in (late, threaded, heir):
        program.open(NODE)
    swapping.swap(descriptor, NODE)
    assert later(monitor, "graphics", 8000) == [late.pid, swapping.pid, threaded.pid, heir.pid]
    swapping.swap(descriptor, "/dev/null")
    # As a shortage of memory does, this drops /proc's inodes, which come back with other numbers.
    run(*inside, "mount", "-o", "remount", "/proc")
    assert later(monitor, "graphics", 8000) == [late.pid, threaded.pid, heir.pid]


def test_the_compute_list_among_real_processes(machine, radeon, programs, start, stack):
    if os.readlink("/proc/self/ns/pid") != "pid:[4026531836]":
        pytest.skip("needs to run outside any PID namespace")
    inside = stack.enter_context(real_crowd(programs, machine, 300))
    with Program(inside) as job:
        job.open("/dev/kfd"), job.open(NODE)
        write(machine.kfd, {f"proc/{job.pid}/vram_{radeon.gpu_id}": GIB})
        monitor = start(inside)
        assert cheap(monitor, "compute", 100) == [job.pid]
    # With more in use, the machine would be searched for a job that computes without KFD.
    radeon.set(mem_info_vram_used=20 * MIB)
    assert cheap(monitor, "compute", 100) == []


def test_real_processes_in_a_container_with_the_hosts_proc(machine, radeon, programs, start, stack):
    inside = stack.enter_context(real_crowd(programs, machine, 10, *OWN_PIDS_WITH_THE_HOSTS_PROC))
    job, monitor = stack.enter_context(Program(inside)), start(inside)
    # KFD's pid of a process outside, which here is that of our first process.
    write(machine.kfd, {f"proc/1/vram_{radeon.gpu_id}": GIB})
    assert monitor.do("compute").figures == []
    job.open("/dev/kfd"), job.open(NODE)
    outer_pid = job.ask("os.readlink('/proc/self')")
    write(machine.kfd, {f"proc/{outer_pid}/vram_{radeon.gpu_id}": GIB})
    time.sleep(A_MOMENT)
    assert monitor.do("compute").figures == [job.pid]


def test_a_process_folder_that_links_to_a_real_one_is_read_each_time(machine, radeon, start, stack):
    mount = 'mount --rbind "$0/dev" /dev; exec "$@"'
    inside = ["unshare", "-Urmn", "sh", "-ec", mount, machine.root]
    program = stack.enter_context(Program(inside))
    (machine.root / f"proc/{program.pid}").symlink_to(f"/proc/{program.pid}")
    os.stat(f"/proc/{program.pid}/fd")
    time.sleep(0.05)
    monitor = start()
    assert monitor.do("graphics").figures == []
    program.open(NODE)
    assert later(monitor, "graphics", 100) == [program.pid]


def test_a_jetsons_lists(machine, start):
    add_jetson(machine)
    add_crowd(machine, SMALL_CROWD)
    machine.add_process(30, "train", {4: ("/dev/nvgpu/igpu0/ctrl", "pos:\t0")})
    table = "sys/kernel/debug/nvmap/iovmm/clients"
    write(machine.root, {table: "user train 30 4096K"})
    monitor = start()
    assert cheap(monitor, "compute", 100) == [30]
    write(machine.root, {table: None})
    assert monitor.do("compute").figures == [30]
    assert later(monitor, "compute", 4 * len(SMALL_CROWD)) == [30]


def test_ten_times_the_gpus_and_their_jobs_take_ten_times_the_calls(tmp_path, start):
    calls = []
    for count in (4, 40):
        machine = Machine(tmp_path / str(count))
        add_jobs(machine, add_radeons(machine, count))
        answer = start(on(machine)).do("compute")
        assert answer.figures == list(range(100, 100 + count))
        calls.append(len(answer.calls))
    # A listing of KFD's folder may run out under way, and be made again.
    assert calls[1] < 12 * calls[0]


def test_jobs_that_see_every_gpu_share_one_listing_of_their_queues(machine, start):
    cards = add_radeons(machine, 8)
    add_jobs(machine, cards)
    for pid, own in enumerate(cards, 100):
        files = {f"vram_{card.gpu_id}": GIB * (card is own) for card in cards}
        write(machine.kfd / f"proc/{pid}", {**files, "queues/0/gpuid": own.gpu_id})
    monitor = start()
    monitor.do("mebibytes")
    assert cheap(monitor, "compute", 600) == list(range(100, 108))


def test_outside_a_namespace_a_client_that_kfd_does_not_list_is_no_job(machine, radeon, start):
    client = amdgpu_client(radeon, 1, vram=GIB)
    machine.add_process(30, "orphan", {3: ("/dev/kfd", "pos:\t0"), 5: client})
    monitor = start()
    assert [monitor.do(work).figures for work in ("compute", "graphics")] == [[], [30]]
