"""What the host does to its own process between and during calls. The scenes are in c/process.c."""

import pynvml as n
import pytest

from testbed.machine import write
from testbed.run import run

NAMED = 'name = "From the file"'


@pytest.mark.parametrize(
    "scene",
    [
        "an_old_list_returns",
        "fork_before_the_first_call",
        "signal_during_a_wait",
        "cancel_during_a_wait",
        "sets_end_with_the_session",
        "print_to_a_closed_pipe",
        "interrupted_reads_and_errno",
        "samples_after_a_long_shutdown",
        "samples_after_the_clock_goes_back",
    ],
)
def test_scene(machine, radeon, play, scene):
    machine.add_radeon("0000:04:00.0")
    assert play(scene) == ["done"]


def test_memory_is_bounded_by_the_distinct_lists(machine, play):
    """A list of 8 takes 14 kB or more, and the scene has 200 inits."""
    for bus in range(3, 11):
        machine.add_radeon(f"0000:{bus:02x}:00.0")
    kilobytes, _ = play("variables_change")
    assert int(kilobytes) < 300


def test_exit_in_a_signal_handler_with_calls_in_atexit(radeon, play):
    in_use = n.NVML_ERROR_IN_USE
    assert play("exit_in_a_signal_handler") == [f"{in_use} {in_use} 0"]


def test_relative_paths_survive_a_change_of_folder(radeon, play, tmp_path, monkeypatch):
    write(tmp_path, {"settings.toml": NAMED})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMNIVML_ROOT", "root")
    monkeypatch.setenv("OMNIVML_CONFIG", "settings.toml")
    assert play("init_again_elsewhere") == ["From the file"] * 3 + ["done"]


def test_a_config_from_a_slow_pipe_is_waited_for_and_kept(radeon, play, monkeypatch):
    monkeypatch.setenv("OMNIVML_CONFIG", "/dev/stdin")
    pipe = ["sh", "-c", '(sleep 0.3; echo "$0") | "$@"', NAMED]
    assert play("init_again_elsewhere", pipe) == ["From the file"] * 3 + ["done"]


def test_a_config_and_no_free_descriptor(radeon, play, tmp_path):
    write(tmp_path, {"config/omnivml/config.toml": NAMED})
    assert play("no_free_descriptor") == ["From the file", "done"]


def test_a_privileged_program_reads_only_the_machines_file(
    machine, radeon, play, tmp_path, monkeypatch
):
    write(
        tmp_path,
        {
            "etc/omnivml/config.toml": f'{NAMED}\nroot = "{machine.root}"',
            "config/omnivml/config.toml": 'name = "The user\'s"',
        },
    )
    monkeypatch.setenv("OMNIVML_CONFIG", str(tmp_path / "config/omnivml/config.toml"))
    monkeypatch.setenv("OMNIVML_NAME", "From a variable")
    own_etc = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc && "$@"', tmp_path / "etc"]
    assert play("privileged", own_etc) == ["From the file", "done"]


def nested_tables(dots, tables):
    key = ".".join("a" * (dots + 1))
    return f"{key} = {{" * tables + f"{key} = 1" + "}" * tables


@pytest.mark.parametrize(
    "text, problem",
    [
        pytest.param(nested_tables(78, 75), "at most 16 levels", id="dotted keys in tables"),
        pytest.param("name = " + "[" * 6000, "at most 16 levels", id="arrays"),
        pytest.param("[" + "a." * 6000 + "a]", "at most 16 levels", id="a table's name"),
        pytest.param(
            "[" + "a." * 15 + "a]\n" + nested_tables(0, 16), "unknown setting", id="at the limit"
        ),
    ],
)
def test_a_deep_config_is_refused_on_a_small_stack(radeon, program, tmp_path, text, problem):
    write(tmp_path, {"config/omnivml/config.toml": text})
    result = run(program, "small_stack")
    assert result.stdout.split() == [str(n.NVML_ERROR_UNKNOWN), "done"]
    assert problem in result.stderr


def test_the_stack_that_the_manual_asks_for_is_enough(radeon, play, tmp_path):
    dots_that_nest_nothing = f'name = "{"a." * 20}"  # {"[." * 20}\n[gpu.0]\ncompute_cap = 8.6'
    write(tmp_path, {"config/omnivml/config.toml": dots_that_nest_nothing})
    assert play("small_stack") == ["0", "done"]


def test_another_board_of_the_same_model_takes_the_slot(machine, play, tmp_path, monkeypatch):
    node = machine.add_radeon(unique_id=1111).kfd_node
    script = f"""
        sed -i 's/^unique_id 1111/unique_id 2222/; t; s/^unique_id 2222/unique_id 1111/' {node}/properties
        echo $$ > {machine.kfd}/topology/generation_id
    """
    write(tmp_path, {"swap": script})
    monkeypatch.setenv("SWAP", f"sh {tmp_path}/swap")
    assert play("another_board_takes_the_slot") == ["done"]
