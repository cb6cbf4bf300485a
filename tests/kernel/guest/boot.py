"""Does the slow part of starting pytest, waits to be saved and restored, and then runs a job."""

import gc
import importlib
import runpy
import subprocess

import pynvml  # noqa: F401
import pytest

pytest.main(["--collect-only", "-qq", "-p", "no:cacheprovider", "/tmp"])
# Scenes are forked, and the collector would make each copy all of this.
gc.freeze()
input("## ready\n")
# The guest's clock leaps whenever it waits for the host, so everything is copied in first.
receive = "mount -t 9p -o ro,cache=loose,msize=524288 host /host && tar -C / -xf /host/job.tar"
subprocess.run(receive, shell=True, check=True)
importlib.invalidate_caches()
runpy.run_module("guest.job", run_name="__main__")
