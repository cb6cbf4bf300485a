"""The Windows wheel, installed by Windows's pip in a virtual environment under Wine."""

from __future__ import annotations

import functools
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from testbed import REPO
from testbed.wine import PYTHON, Wine, windows_path

PACKAGES = REPO / "target/windows-wheel/packages"
CLIENTS = REPO / "target/windows-wheel/clients"


def package(pattern: str) -> Path:
    (found,) = PACKAGES.glob(pattern)
    return found


def build_tools() -> Path:
    """The folder with pip and hatchling, which are plain Python and so run on Windows too."""
    (site,) = REPO.glob("target/packaging/venv/lib/python*/site-packages")
    return site


def eventually(look: Callable[[], object], expected: object) -> None:
    """A GPU's load is a rate, which is far off if the scheduler holds up one of its samples."""
    for _ in range(10):
        if (seen := look()) == expected:
            return
    raise AssertionError(f"{seen} is not {expected}")


@dataclass
class Environment:
    wine: Wine
    root: Path
    is_virtual: bool = True

    @classmethod
    def create(cls, wine: Wine, root: Path) -> Environment:
        """A new one, with the clients and the wheel."""
        wine.run(PYTHON, "-m", "venv", "--without-pip", root)
        environment = cls(wine, root)
        (environment.site / "clients.pth").write_text(windows_path(CLIENTS))
        environment.install_wheel()
        return environment

    @classmethod
    def shared(cls, wine: Wine) -> Environment:
        """In a folder with a space and another script in its name. Tests must leave it as it is."""
        return cls(wine, _shared(wine.prefix))

    @property
    def python(self) -> Path:
        return self.root / ("Scripts/python.exe" if self.is_virtual else "python.exe")

    @property
    def site(self) -> Path:
        return self.root / "Lib/site-packages"

    def pip(self, *arguments: object) -> None:
        options = ["--isolated", "--disable-pip-version-check"]
        self.wine.run(self.python, build_tools() / "pip/__pip-runner__.py", *options, *arguments)

    def install_wheel(self) -> None:
        self.pip("install", "--no-index", package("*.whl"))

    def output(self, *arguments: object, env: Mapping[str, object] | None = None) -> str:
        """What Python prints, with plain line ends. It must print no error."""
        result = self.wine.run(self.python, *arguments, env=env)
        assert result.stderr == "", result.stderr
        return result.stdout.replace("\r\n", "\n")

    def words(self, script: str, *arguments: object, **variables: object) -> list[str]:
        return self.output("-c", textwrap.dedent(script), *arguments, env=variables).split()


@functools.cache
def _shared(prefix: Path) -> Path:
    with Wine(prefix) as wine:
        return Environment.create(wine, wine.drive_c / "my 環境").root
