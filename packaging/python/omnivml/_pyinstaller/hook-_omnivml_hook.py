"""What a frozen program needs of the wheel."""

import os

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from _omnivml_hook import wheel

hiddenimports = collect_submodules("_omnivml_hook")
datas = collect_data_files("_omnivml_hook")
binaries = []
if wheel.folder and wheel.library:
    binaries.append((wheel.library, "omnivml"))
    binaries.append((os.path.join(wheel.folder, "bin", wheel.SMI), "omnivml/bin"))
