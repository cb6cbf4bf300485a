"""With the wheel installed, PyPI's PyTorch and its trainers do what they did without it."""

import json
import os
import sys
from pathlib import Path

import pytest

from testbed.recorded import in_machine
from testbed.run import run, shared_object
from testbed.tool import OMNIVML, doctor, findings, zluda_folder

# The recorded machine, the GPUs declared on it, and the product's name as its maker gives it.
CASES = {
    "b580": ("b580", "", "Arc B580"),
    "rx7900xtx": ("rx7900xtx", "", "Radeon RX 7900 XTX"),
    "declared": (None, "h100", "H100"),
    "no GPU": (None, "", None),
}

PRELUDE = """
import json, os, warnings
warnings.filterwarnings("error", message="(?i).*(nvml|nvidia driver)")
seen = {}

def pynvml_name():
    import pynvml
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError_LibraryNotFound:
        return None
    return pynvml.nvmlDeviceGetName(pynvml.nvmlDeviceGetHandleByIndex(0))
"""

TRAIN = """
import torch
seen["count before pynvml"] = torch.cuda.device_count()
seen["name before training"] = pynvml_name()

class Line(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.zeros(1))

    def forward(self, x, labels):
        return {"loss": ((self.slope * x - labels) ** 2).mean()}

def descent(model):
    return torch.optim.SGD(model.parameters(), lr=0.5)

def outcome(model):
    return [model.slope.device.type, model.slope.item()]

data = [{"x": torch.ones(1), "labels": torch.tensor([0.25])}]

import accelerate
accelerator, model = accelerate.Accelerator(), Line()
model, optimizer, loader = accelerator.prepare(
    model, descent(model), torch.utils.data.DataLoader(data)
)
accelerator.backward(model(**next(iter(loader)))["loss"])
optimizer.step()
seen["accelerate"] = outcome(model)

import lightning
class Lit(Line, lightning.LightningModule):
    def training_step(self, batch):
        return self(**batch)

    def configure_optimizers(self):
        return descent(self)

model = Lit()
lightning.Trainer(max_steps=1).fit(model, torch.utils.data.DataLoader(data))
seen["lightning"] = outcome(model)

import transformers
model = Line()
arguments = transformers.TrainingArguments("out", max_steps=1, save_strategy="no", report_to=[])
transformers.Trainer(model, arguments, train_dataset=data, optimizers=(descent(model), None)).train()
seen["transformers"] = outcome(model)

import deepspeed
seen["deepspeed"] = deepspeed.get_accelerator().device_name()
seen["name after training"] = pynvml_name()
"""

MONITORS = """
import nvitop
seen["nvitop"] = nvitop.Device(0).name()

from cuda.bindings import nvml
nvml.init_v2()
seen["cuda-bindings"] = nvml.device_get_name(nvml.device_get_handle_by_index_v2(0))
"""

COUNTS = """
import torch
os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
seen["count"], seen["available"] = torch.cuda.device_count(), torch.cuda.is_available()

# With this mask, PyTorch reads NVML's UUIDs in place of its count.
import pynvml
pynvml.nvmlInit()
os.environ["CUDA_VISIBLE_DEVICES"] = pynvml.nvmlDeviceGetUUID(pynvml.nvmlDeviceGetHandleByIndex(0))
seen["count by UUID"] = torch.cuda.device_count()
"""
NONE_COUNTED = {"count": 0, "available": False, "count by UUID": 0}


@pytest.fixture(autouse=True)
def _only_the_wheel(_clean_environment, monkeypatch, tmp_path):
    monkeypatch.delenv("LD_LIBRARY_PATH")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def on(machine):
    """The words that run a command on a recorded machine, or for None on one with no GPU."""
    if machine is None:
        machine = Path("no-gpu").absolute()
        (machine / "sys").mkdir(parents=True, exist_ok=True)
    return in_machine(machine, "--host-proc")


def observe(wrapper, script):
    """What a script has put in `seen`. A warning about NVML or the driver is an error there."""
    Path("job.py").write_text(f"{PRELUDE}{script}\nprint('\\n' + json.dumps(seen))")
    output = run(*wrapper, sys.executable, "job.py", timeout=900).stdout
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize("case", CASES)
def test_the_trainers_take_a_step_on_the_cpu_and_monitors_name_the_gpu(case, monkeypatch):
    machine, declared, product = CASES[case]
    if declared:
        monkeypatch.setenv("OMNIVML_GPUS", declared)
    seen = observe(on(machine), TRAIN + (MONITORS if product else ""))

    assert (seen["count before pynvml"], seen["deepspeed"]) == (0, "cpu")
    for trainer in ("accelerate", "lightning", "transformers"):
        # The gradient at 0 is -2 * 0.25, and the rate is 0.5.
        assert seen[trainer] == ["cpu", 0.25]
    if product is None:
        assert seen["name before training"] is seen["name after training"] is None
    else:
        for monitor in ("name before training", "name after training", "nvitop", "cuda-bindings"):
            assert product in seen[monitor]


def test_pytorch_imported_after_pynvml_has_started():
    seen = observe(on("rx7900xtx"), "assert pynvml_name()" + COUNTS)
    assert seen == NONE_COUNTED


def test_forked_and_spawned_children():
    script = """
import multiprocessing, torch

def look():
    return torch.cuda.device_count(), "B580" in pynvml_name()

if __name__ == "__main__":
    seen["parent"] = look()
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            seen[method] = pool.apply(look)
"""
    assert observe(on("b580"), script) == {who: [0, True] for who in ("parent", "fork", "spawn")}


def test_under_zluda_pytorch_counts_the_gpus(tmp_path):
    folder = zluda_folder(tmp_path / "zluda")
    seen = observe([*on("mi210x8"), "env", f"LD_LIBRARY_PATH={folder}"], COUNTS)
    assert seen == {"count": 8, "available": True, "count by UUID": 1}


def test_on_a_jetson_pytorch_counts_the_gpu(tmp_path):
    shared_object(tmp_path / "libcuda.so.1", "")
    seen = observe([*on("jetson-orin-nano"), "env", f"LD_LIBRARY_PATH={tmp_path}"], COUNTS)
    assert seen == {"count": 1, "available": True, "count by UUID": 1}


def test_omnivml_run_gives_the_same_result():
    under = [*on("rx7900xtx"), OMNIVML, "run", "--"]
    assert observe(under, COUNTS) == NONE_COUNTED
    assert "torch-count" not in findings(doctor(under))


def test_with_the_hook_off_doctor_foresees_the_count():
    unhooked = [*on("b580"), OMNIVML, "run", "--", "env", "OMNIVML_HOOK=off"]
    script = "import torch; seen['count'] = torch.cuda.device_count()"
    assert observe(unhooked, script) == {"count": 1}
    assert "Unset OMNIVML_HOOK" in findings(doctor(unhooked))["torch-count"]
