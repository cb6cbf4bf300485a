from pathlib import Path

import pytest

from testbed.run import compile_c, run


@pytest.fixture(scope="module")
def program(request, tmp_path_factory):
    """The scenes of test_NAME.py, which are in c/NAME.c."""
    name = request.path.stem.removeprefix("test_")
    source = Path(__file__).parent / f"c/{name}.c"
    flags = ["-U_FORTIFY_SOURCE", "-rdynamic", "-pthread", "-ldl"]
    return compile_c(source, tmp_path_factory.mktemp("scenes") / name, *flags)


@pytest.fixture
def play(program):
    """Plays a scene, which must print no error. It gives the other lines."""

    def play_scene(scene, wrapper=()):
        result = run(*wrapper, program, scene)
        assert result.stderr == ""
        return result.stdout.splitlines()

    return play_scene
