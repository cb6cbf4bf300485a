"""Rewrite src/backend/amd/names.txt from the amdgpu.ids of a libdrm package.

usage: refresh_amdgpu_names.py PATH/TO/amdgpu.ids LIBDRM_VERSION
"""

import re
import sys
from pathlib import Path

TABLE = Path(__file__).resolve().parent.parent / "src/backend/amd/names.txt"
ROW = re.compile(r"^([0-9A-Fa-f]{4}),\s*([0-9A-Fa-f]{2}),\s*(\S.*?)\s*$", re.MULTILINE)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    rows = ROW.findall(Path(sys.argv[1]).read_text())
    if not rows:
        sys.exit(f"{sys.argv[1]} has no rows of device id, revision and name")
    lines = [
        f"# Device id / revision / name of AMD GPUs as of libdrm {sys.argv[2]}. See NOTICE.md.",
        "# Written by tools/refresh_amdgpu_names.py.",
        *(f"{device.lower()},{revision.lower()},{name}" for device, revision, name in rows),
    ]
    TABLE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
