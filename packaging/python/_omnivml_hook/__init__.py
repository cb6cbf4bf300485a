"""omnivml's hook, which decides who in a Python process is given NVML. docs/python.md has the rule.

`omnivml.pth` and `sitecustomize.py` call `start` in every Python, so it only waits for imports.
The modules that it needs by then import nothing that Python has not, not even `__future__`: hence
their annotations in quotes. Those that decide are imported when a program asks for NVML.

`omnivml run` brings this package to Pythons that lack the wheel, or have another release of it.
So it imports nothing from `omnivml`.
"""

import sys

from _omnivml_hook import settings, switch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# The modules through which programs reach NVML, each with the function of `wrappers` that adapts it.
_WRAPPED = {
    "ctypes": "wrap_ctypes",
    "_cffi_backend": "wrap_cffi",
    "subprocess": "wrap_subprocess",
    "shutil": "wrap_shutil",
}
if sys.platform == "win32":
    _WRAPPED |= {"py3nvml.py3nvml": "wrap_py3nvml", "cuda.pathfinder": "wrap_pathfinder"}


def start() -> None:
    """Begin to watch, unless OMNIVML_HOOK says not to. It never raises."""
    try:
        value = settings.hook()
        if value in ("auto", "on"):
            watch()
        elif value != "off":
            settings.say(f"OMNIVML_HOOK={value!r} is not auto, on or off; staying off")
    except Exception as error:  # noqa: BLE001
        settings.debug(f"the Python hook cannot start: {error!r}")


def is_watching() -> bool:
    return any(isinstance(finder, _Watcher) for finder in sys.meta_path)


def watch() -> None:
    if is_watching():
        return
    sys.meta_path.insert(0, _Watcher())
    for name in _WRAPPED:
        if name in sys.modules:
            _after_import(name, sys.modules[name])


class _Watcher:
    """An import finder that has the others find a module, and asks to be told when it is loaded.

    Python calls finders with the global import lock held, so an import here could deadlock.
    """

    def __init__(self) -> None:
        # Nothing tells whether a package that the user has enabled is native, so each counts.
        self.native = set(switch.enabled_names())
        self.finding: set[str] = set()

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if (name not in _WRAPPED and name not in self.native) or name in self.finding:
            return None
        self.finding.add(name)
        try:
            for finder in list(sys.meta_path):
                # Python has its own way with a finder of the older kind.
                spec = (
                    finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                )
                if spec is not None:
                    if hasattr(spec.loader, "exec_module"):
                        spec.loader = _Loader(spec.loader, name)  # type: ignore[assignment]
                    return spec
            return None
        finally:
            self.finding.discard(name)


class _Loader:
    """Stands for a module's loader until the module runs."""

    def __init__(self, loader: "Any", name: str) -> None:
        self._loader = loader
        self._name = name

    def __getattr__(self, attribute: str) -> "Any":
        return getattr(object.__getattribute__(self, "_loader"), attribute)

    def create_module(self, spec: "ModuleSpec") -> "Any":
        if self._name not in _WRAPPED:
            _before_native_import(self._name)
        return self._loader.create_module(spec)

    def exec_module(self, module: "ModuleType") -> None:
        if module.__spec__ is not None and module.__spec__.loader is self:  # type: ignore[comparison-overlap]
            module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        if self._name in _WRAPPED:
            _after_import(self._name, module)


def _before_native_import(name: str) -> None:
    try:
        from _omnivml_hook import loading

        loading.load_for_native(name)
    except Exception as error:  # noqa: BLE001
        settings.debug(f"the Python hook cannot serve {name}: {error!r}")


def _after_import(name: str, module: "ModuleType") -> None:
    try:
        from _omnivml_hook import wrappers

        getattr(wrappers, _WRAPPED[name])(module)
    except Exception as error:  # noqa: BLE001
        settings.debug(f"the Python hook cannot watch {name}: {error!r}")
