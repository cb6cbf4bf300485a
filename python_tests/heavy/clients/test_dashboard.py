"""jupyterlab-nvdashboard in a real Jupyter server, read over the sockets that its panels use."""

from testbed import MIB
from testbed.clients import evaluate
from testbed.machine import write
from testbed.mi300 import gpu_metrics
from testbed.recorded import unpack

FIRST_MESSAGES = """
    import asyncio, json, subprocess, sys
    from tornado.websocket import websocket_connect

    async def first_message(panel):
        while True:
            try:
                socket = await websocket_connect(f"ws://127.0.0.1:8888/nvdashboard/{panel}?token=t")
                break
            except OSError:
                await asyncio.sleep(0.2)
        assert json.loads(await socket.read_message()) == {"status": "connected"}
        return panel, json.loads(await socket.read_message())

    async def all_panels():
        # The other two panels need PCIe throughput.
        panels = ["gpu_utilization", "gpu_usage", "nvlink_throughput"]
        return dict(await asyncio.wait_for(asyncio.gather(*map(first_message, panels)), 200))

    options = ["--allow-root", "--ip=127.0.0.1", "--port=8888", "--IdentityProvider.token=t"]
    server = subprocess.Popen([sys.executable, "-m", "jupyter_server", *options])
    try:
        result = asyncio.run(all_panels())
    finally:
        server.kill()
"""


def panels(machine):
    return evaluate(machine, FIRST_MESSAGES, "dashboard")


def test_a_polaris_card():
    shown = panels("rx580")
    assert shown["gpu_utilization"] == {"gpu_utilization": [11]}
    assert [size // MIB for size in shown["gpu_usage"]["memory_usage"]] == [512]


def test_partitioned_mi308xs(tmp_path):
    root = unpack("mi308x-cpx", tmp_path / "root")
    table = gpu_metrics(
        8,
        [{"gfx_busy_inst": [busy]} for busy in (100, 0, 20, 40)],
        xgmi_link_width=16,
        xgmi_link_speed=32,
    )
    for package in root.glob("sys/bus/pci/devices/*/gpu_busy_percent"):
        write(package.parent, {"gpu_metrics": table})
    shown = panels(root)
    assert shown["gpu_utilization"] == {"gpu_utilization": [100, 0, 20, 40] * 8}
    assert sum(shown["gpu_usage"]["total_memory"]) == 8 * 196_592 * MIB
    # It halves the sum of a GPU's links, which are seven of 64,000 MB/s.
    assert shown["nvlink_throughput"]["max_rxtx_bw"] == 7 * 64_000 * MIB / 2
