"""Asking every package takes seconds, so each scene is played once, for all the tests of it."""

import functools

import pytest
from heavy.wheel.scenes import Scene


@pytest.fixture(scope="session")
def answers(tmp_path_factory):
    @functools.cache
    def ask(module, machine, way):
        folder = tmp_path_factory.mktemp(f"{module}-{machine}-{way}")
        return Scene(folder, machine, way).ask(module)

    return ask


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests of one machine go to one worker, which has their answers."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        group = f"{item.path.stem}-{parameters.get('machine', 'radeon')}"
        item.add_marker(pytest.mark.xdist_group(group))
