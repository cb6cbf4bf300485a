"""Behind a binding or a reader, it is the caller that decides."""

import shutil

import pytest
from heavy.wheel.scenes import HERE, Scene, function_of, listed

BINDINGS = [function_of(name) for name in listed("binding", "reader")]


def as_a_package(folder, way):
    """What the bindings tell an installed package that is on no list."""
    scene = Scene(folder, "radeon", way)
    shutil.copy(HERE / "scripts/bindings.py", scene.site / "unlisted.py")
    return scene.ask("unlisted")


@pytest.fixture(scope="module")
def unlisted(tmp_path_factory):
    return {way: as_a_package(tmp_path_factory.mktemp(way), way) for way in ("without", "wheel")}


@pytest.mark.parametrize("binding", BINDINGS)
def test_the_users_own_code_is_answered(answers, binding):
    assert answers("bindings", "radeon", "wheel")[binding] == 1


@pytest.mark.parametrize("binding", BINDINGS)
def test_a_package_on_no_list_sees_no_change(unlisted, binding):
    assert unlisted["wheel"][binding] == unlisted["without"][binding] != 1


def test_each_binding_that_is_asked_is_in_the_table(answers):
    assert sorted(answers("bindings", "radeon", "wheel")) == sorted(BINDINGS)
