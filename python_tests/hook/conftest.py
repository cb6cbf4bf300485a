import pytest

from testbed import hook


@pytest.fixture(scope="session")
def tree(tmp_path_factory):
    return hook.lay_out_tree(tmp_path_factory.mktemp("wheel") / "omnivml")


@pytest.fixture
def plain(machine, tree, tmp_path, monkeypatch):
    """An environment without the wheel, on a machine that has no GPU until a test adds one."""
    monkeypatch.chdir(tmp_path)
    return hook.Environment(tmp_path / "an environment", machine, tree)


@pytest.fixture
def python(plain):
    """The same, with the wheel."""
    plain.add_wheel()
    return plain


@pytest.fixture
def zluda(tmp_path):
    return hook.zluda(tmp_path / "zluda")


@pytest.fixture
def nvidia(tmp_path):
    """The folder of a working NVML that counts 5 GPUs."""
    return hook.other_nvml(tmp_path / "nvidia/libnvidia-ml.so.1", 5)
