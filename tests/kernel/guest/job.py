"""Loads the modelled chips, and runs the module and arguments that the host has put in /job."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

from .firmware_files import write_firmware_files

os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.chdir("/suite")
Path("/etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n")
# Linux 7 charges KFD's share of RAM for each card that is bound, and never takes the charge back.
Path("/sys/module/amdgpu/parameters/no_system_mem_limit").write_text("Y")
write_firmware_files()
subprocess.run(["insmod", "/chip.ko"], check=True)
sys.argv = json.loads(Path("/job").read_text())
runpy.run_module(sys.argv[0], run_name="__main__")
