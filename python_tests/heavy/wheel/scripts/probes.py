"""Packages that take NVML or nvidia-smi for a sign of CUDA, each asked through its own code."""

import contextlib
import io
import re
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from alone import alone

Probe = Callable[[], object]
FUNCTIONS: dict[str, Probe] = {}


def probe(function: Probe) -> Probe:
    FUNCTIONS[function.__name__] = function
    return function


@probe
def torch() -> object:
    return import_module("torch").cuda.device_count()


@probe
def _raw_device_count_nvml() -> object:
    """Lightning 2.0's copy of PyTorch's function."""
    return alone("lightning_fabric.accelerators.cuda")._raw_device_count_nvml()


@probe
def _raw_device_uuid_nvml() -> object:
    return len(alone("lightning_fabric.accelerators.cuda")._raw_device_uuid_nvml())


@probe
def accelerate() -> object:
    try:
        return alone("accelerate.utils.environment").get_gpu_info()[1]
    except FileNotFoundError:
        return 0


@probe
def autogluon() -> object:
    nvutil = alone("autogluon.common.utils.nvutil")
    return nvutil.cudaDeviceGetCount() if nvutil.cudaInit() else 0


@probe
def bentoml() -> object:
    return alone("bentoml._internal.resource").NvidiaGpuResource.from_system()


@probe
def dask_cuda() -> object:
    try:
        return alone("dask_cuda.utils").get_gpu_count()
    except import_module("pynvml").NVMLError_LibraryNotFound:
        return 0


@probe
def exo() -> object:
    return import_module("exo").has_cuda()


@probe
def flag_gems() -> object:
    alone("flag_gems.runtime.backend")
    detector = import_module("flag_gems.runtime.backend.device").DeviceDetector
    try:
        return detector._get_vendor_from_sys(None).vendor_name
    except RuntimeError:
        return None


@probe
def light_the_torch() -> object:
    backends = alone("light_the_torch._cb").detect_compatible_computation_backends()
    return any(str(backend).startswith("cu") for backend in backends)


@probe
def ramalama() -> object:
    """Whether it asks for NVIDIA's container toolkit."""
    with contextlib.redirect_stderr(io.StringIO()) as said:
        alone("ramalama.common").check_nvidia()
    return "nvidia-container-toolkit" in said.getvalue()


@probe
def ray() -> object:
    manager = import_module("ray._private.accelerators").NvidiaGPUAcceleratorManager
    return manager.get_current_node_num_accelerators()


@probe
def sglang() -> object:
    platforms = alone("sglang.multimodal_gen.runtime.platforms")
    return platforms.cuda_platform_plugin()


@probe
def ultralytics() -> object:
    """What `device=-1` selects."""
    return import_module("ultralytics.utils.torch_utils").parse_device(-1)


@probe
def unsloth() -> object:
    """Its installer runs nvidia-smi, and then a file of its own that loads NVML."""
    return alone("studio.install_python_stack")._has_usable_nvidia_gpu()


@probe
def uv() -> object:
    """Whether it would fetch PyTorch for CUDA."""
    Path("torch.in").write_text("torch")
    options = "pip compile -v --offline --no-config --no-cache --torch-backend=auto torch.in"
    program = import_module("uv").find_uv_bin()
    command = [program, *options.split(), "--python", sys.executable]
    log = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    indexes = re.findall(r"pytorch\.org/whl/([a-z]+)", log)
    return indexes[0]


@probe
def vllm() -> object:
    return alone("vllm.platforms").resolve_current_platform_cls_qualname()


@probe
def whichllm() -> object:
    return len(alone("whichllm.hardware.nvidia").detect_nvidia_gpus())


@probe
def xinference() -> object:
    unused = ["xinference.core.utils", "xinference.types", "xinference.model.llm.tool_parsers"]
    return alone("xinference.model.llm.core", *unused).LLM._has_cuda_device()
