"""PyInstaller collects no files for what only a run-time hook imports."""

hiddenimports = ["_omnivml_hook"]
