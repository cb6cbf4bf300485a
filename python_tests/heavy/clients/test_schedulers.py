"""Dask and Ray."""

from testbed.clients import evaluate


def test_dask_finds_its_own_process_once_it_uses_the_gpu():
    # The script does what HIP and the kernel would: it opens KFD, and gains an entry there.
    script = """
        import os, pathlib, time
        from distributed.diagnostics import nvml
        before = nvml.has_cuda_context().has_context
        kfd = open("/dev/kfd")
        entry = pathlib.Path(f"/sys/class/kfd/kfd/proc/{os.getpid()}")
        entry.mkdir(parents=True)
        (entry / "vram_19915").write_text("268435456")
        deadline = time.monotonic() + 60
        while not nvml.has_cuda_context().has_context and time.monotonic() < deadline:
            time.sleep(0.1)
        result = before, nvml.has_cuda_context().device_info.device_index
    """
    assert evaluate("rx580", script, options=["--writable"]) == [False, 0]


def test_rays_reporter():
    script = """
        from ray.dashboard.modules.reporter.gpu_providers import NvidiaGpuProvider
        result = NvidiaGpuProvider().get_gpu_utilization()
    """
    gpus = evaluate("mi210x8", script, "ray")
    assert [gpu["utilization_gpu"] for gpu in gpus] == [90, 91, 0, 0, 0, 0, 96, 0]
    assert len({gpu["uuid"] for gpu in gpus}) == 8
    busiest = gpus[6]
    assert (busiest["memory_used"], busiest["memory_total"]) == (12305, 65520)
    assert (busiest["power_mw"], busiest["temperature_c"]) == (246_000, 64)
    assert busiest["processes_pids"]["90377"]["gpu_memory_usage"] == 12 << 10


def test_ray_gives_each_task_a_gpu_of_its_own():
    # No task ends before all eight have started, so none can reuse another's GPU.
    script = """
        import os, pathlib, time, ray
        here = pathlib.Path.cwd()
        ray.init(
            num_cpus=1,
            include_dashboard=False,
            object_store_memory=100 << 20,
            _temp_dir="/dev/shm/ray",
        )

        @ray.remote(num_gpus=1, num_cpus=0, accelerator_type="AMD-Instinct-MI210", max_retries=0)
        def task(number):
            import pynvml
            (here / f"started-{number}").touch()
            while len(list(here.glob("started-*"))) < 8:
                time.sleep(0.2)
            pynvml.nvmlInit()
            gpu = pynvml.nvmlDeviceGetHandleByIndex(int(os.environ["CUDA_VISIBLE_DEVICES"]))
            return pynvml.nvmlDeviceGetPciInfo(gpu).bus

        count = ray.cluster_resources()["GPU"]
        result = count, sorted(ray.get([task.remote(number) for number in range(8)], timeout=240))
        ray.shutdown()
    """
    buses = [0x03, 0x26, 0x43, 0x63, 0x83, 0xA3, 0xC3, 0xE3]
    assert evaluate("mi210x8", script, "ray", options=["--host-proc"]) == [8, buses]
