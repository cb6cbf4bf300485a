"""Counts GPUs through each binding and reader. Tests run it as the user's code and as a package."""

from collections.abc import Callable
from importlib import import_module

from alone import prefer_old_pynvml

Count = Callable[[], int]
FUNCTIONS: dict[str, Count] = {}


def binding(function: Count) -> Count:
    FUNCTIONS[function.__name__] = function
    return function


@binding
def cffi() -> int:
    ffi = import_module("cffi").FFI()
    ffi.cdef("int nvmlInit_v2(void); int nvmlDeviceGetCount_v2(unsigned *count);")
    nvml, count = ffi.dlopen("libnvidia-ml.so.1"), ffi.new("unsigned *")
    nvml.nvmlInit_v2()
    nvml.nvmlDeviceGetCount_v2(count)
    return int(count[0])


@binding
def cuda_bindings() -> int:
    nvml = import_module("cuda.bindings.nvml")
    nvml.init_v2()
    return int(nvml.device_get_count_v2())


@binding
def cuda_core() -> int:
    return int(import_module("cuda.core.system").get_num_devices())


@binding
def cuda_pathfinder() -> int:
    loaded = import_module("cuda.pathfinder").load_nvidia_dynamic_lib("nvml")
    ctypes = import_module("ctypes")
    nvml, count = ctypes.CDLL(None, handle=loaded._handle_uint), ctypes.c_uint()
    nvml.nvmlInit_v2()
    nvml.nvmlDeviceGetCount_v2(ctypes.byref(count))
    return int(count.value)


@binding
def py3nvml() -> int:
    return len(import_module("py3nvml").get_num_procs())


@binding
def pynvml() -> int:
    nvml = import_module("pynvml")
    nvml.nvmlInit()
    return int(nvml.nvmlDeviceGetCount())


@binding
def pynvml_utils() -> int:
    prefer_old_pynvml()
    smi = import_module("pynvml_utils").nvidia_smi.getInstance()
    return int(smi.DeviceQuery("count")["count"])


@binding
def sentry_sdk() -> int:
    """With no address to report to, it still wraps `subprocess`."""
    import_module("sentry_sdk").init(auto_enabling_integrations=False)
    assert import_module("subprocess").Popen.__init__.__code__.co_name == "runner"
    return GPUtil()


@binding
def GPUtil() -> int:
    return len(import_module("GPUtil").getGPUs())


@binding
def gpustat() -> int:
    return len(import_module("gpustat").new_query())


@binding
def nvitop() -> int:
    return int(import_module("nvitop").Device.count())
