"""Stands in for ComfyUI: it chooses a GPU, starts PyTorch, and loads each plug-in as ComfyUI does."""

import argparse
import importlib.util
import json
import os
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--cuda-device")
    device = parser.parse_args().cuda_device
    if device is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = os.environ["HIP_VISIBLE_DEVICES"] = device
    shown = {"device": importlib.import_module("torch").cuda.get_device_name(0)}

    for folder in Path(__file__).absolute().with_name("custom_nodes").iterdir():
        # A plug-in's module is named after its whole path.
        name = str(folder).replace(".", "_x_")
        spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
        assert spec and spec.loader
        sys.modules[name] = plug_in = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(plug_in)
        shown[folder.name] = plug_in.shown
    print(json.dumps(shown))


if __name__ == "__main__":
    main()
