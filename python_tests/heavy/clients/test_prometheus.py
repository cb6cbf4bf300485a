"""Prometheus scrapes nvitop-exporter, with the configuration in the manual."""

from pathlib import Path

from testbed.clients import evaluate
from testbed.pages import example

SCRIPT = """
    import json, subprocess, time, urllib.parse, urllib.request
    servers = [
        subprocess.Popen(command.split(), stdout=subprocess.DEVNULL)
        for command in [
            "nvitop-exporter --bind-address 127.0.0.1 --port 5050",
            "prometheus --config.file prometheus.yml --web.listen-address 127.0.0.1:9090",
        ]
    ]

    def query(text):
        url = "http://127.0.0.1:9090/api/v1/query?" + urllib.parse.urlencode({"query": text})
        try:
            return json.load(urllib.request.urlopen(url))["data"]["result"]
        except OSError:
            return []

    try:
        deadline = time.monotonic() + 120
        while not query('process_gpu_memory_MiB{index="6"}') and time.monotonic() < deadline:
            time.sleep(0.5)
        result = {}
        for series in query('{index="6"}'):
            result[series["metric"]["__name__"]] = series["value"][1]
    finally:
        for server in servers:
            server.kill()
"""


def test_the_readings_reach_prometheus():
    Path("prometheus.yml").write_text(example("servers.md", "Prometheus", "yaml"))
    stored = evaluate("mi210x8", SCRIPT)
    expected = {
        "gpu_utilization_Percentage": "96",
        "gpu_memory_used_MiB": "12305",
        "gpu_memory_total_MiB": "65520",
        "gpu_temperature_C": "64",
        "gpu_power_usage_W": "246",
        "gpu_power_limit_W": "300",
        "gpu_clock_sm_MHz": "1700",
        "gpu_clock_memory_MHz": "1600",
        "process_gpu_memory_MiB": "12288",
    }
    assert {name: stored.get(name) for name in expected} == expected, stored
