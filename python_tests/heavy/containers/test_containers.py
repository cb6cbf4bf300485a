"""The spec that `omnivml cdi` writes and the pod of docs/servers.md, against their schemas and
in Podman with runc.

A container is the host's files in an empty folder, with a recorded machine's /sys. The GPUs' nodes
are real character devices, but all of them /dev/null.
"""

import json
import re
import shutil
from pathlib import Path

import jsonschema
import kubernetes_validate
import pytest
import referencing
import yaml

from testbed import REPO
from testbed.pages import example
from testbed.recorded import unpack
from testbed.run import compile_c, run
from testbed.tool import OMNIVML

SCHEMAS = Path(
    "/usr/share/gocode/src/github.com/container-orchestrated-devices"
    "/container-device-interface/schema"
)

CLIENT = r"""
#include <nvml.h>
#include <stdio.h>
#include <unistd.h>
int main(void) {
    unsigned count;
    if (nvmlInit() || nvmlDeviceGetCount(&count) || access("/dev/kfd", W_OK)) return 1;
    for (unsigned index = 0; index < count; index++) {
        nvmlDevice_t gpu;
        char uuid[96];
        if (nvmlDeviceGetHandleByIndex(index, &gpu) || nvmlDeviceGetUUID(gpu, uuid, 96)) return 2;
        puts(uuid);
    }
}
"""

# Gives the rest of its arguments the machine's device nodes, and the spec where Podman looks.
# The mounts are private to the command.
ON_HOST = """
root=$1 work=$2; shift 2
mount -t tmpfs run /run
mkdir /run/cdi /run/dev
cp "$work/omnivml.json" /run/cdi
mount -t tmpfs dev /run/dev
mkdir /run/dev/shm /run/dev/pts
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /run/dev
(cd "$root/dev" && find . -type d) | while read -r name; do mkdir -p "/run/dev/$name"; done
(cd "$root/dev" && find . -type f) | while read -r name; do cp -a /dev/null "/run/dev/$name"; done
mount --rbind /run/dev /dev
exec "$@"
"""


def write_spec(name, work):
    root = unpack(name, work / "root")
    run("env", f"OMNIVML_ROOT={root}", OMNIVML, "cdi", "--output", work / "omnivml.json")
    return json.loads((work / "omnivml.json").read_text())


@pytest.mark.parametrize("name, count", [("rx7900xtx", 1), ("mi210x8", 8)])
def test_the_schema(tmp_path, name, count):
    schema, definitions = (
        json.loads((SCHEMAS / f).read_text()) for f in ("schema.json", "defs.json")
    )
    resource = referencing.Resource.from_contents(definitions, referencing.jsonschema.DRAFT7)
    registry = referencing.Registry().with_resource("defs.json", resource)
    validator = jsonschema.Draft7Validator(schema, registry=registry)
    spec = write_spec(name, tmp_path)
    validator.validate(spec)
    assert len({device["name"] for device in spec["devices"]}) == 2 * count + 1
    # The schema leaves out the edits that all devices share, so they are tried as one's own.
    spec["devices"][0]["containerEdits"] = spec["containerEdits"]
    validator.validate(spec)
    del spec["containerEdits"]["mounts"][0]["hostPath"]
    assert not validator.is_valid(spec)


class Server:
    """A recorded machine with eight GPUs, and an image that holds only the C runtime."""

    def __init__(self, work):
        write_spec("mi210x8", work)
        self.work, self.root, self.image = work, work / "root", work / "image"
        (self.root / "sys/fs/cgroup").mkdir(parents=True)
        for library in re.findall(r"(/\S+) \(0x", run("ldd", OMNIVML).stdout):
            (self.image / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, self.image / library[1:])

        # In HIP's order. Its UUID is the hex digits of KFD's unique id, as ASCII.
        self.uuids, self.nodes = [], []
        nodes = self.root.glob("sys/class/kfd/kfd/topology/nodes/*")
        for node in sorted(nodes, key=lambda node: int(node.name)):
            properties = dict(map(str.split, (node / "properties").read_text().splitlines()))
            if int(properties.get("unique_id", 0)):
                digits = f"{int(properties['unique_id']):016x}".encode().hex()
                groups = re.match("(.{8})(.{4})(.{4})(.{4})(.*)", digits).groups()
                self.uuids.append("GPU-" + "-".join(groups))
                drm = (
                    self.root / f"sys/class/drm/renderD{properties['drm_render_minor']}/device/drm"
                )
                self.nodes.append([f"/dev/dri/{entry.name}" for entry in drm.iterdir()])
        assert len(self.uuids) == 8

    def listed(self, options, *command):
        """The UUIDs that a command prints in a container."""
        podman = [
            *("podman", "--root", self.work / "store", "--storage-driver=vfs", "--runtime=runc"),
            *("--cgroup-manager=cgroupfs", "--events-backend=none", "run", "--rm"),
            *("--network=none", "--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024"),
            *(*options, f"--volume={self.root}/sys:/sys:ro", "--rootfs", self.image, *command),
        ]
        private = ["unshare", "-mn", "sh", "-ec", ON_HOST, "-", self.root, self.work]
        return re.findall(r"GPU-[-0-9a-f]+", run(*private, *podman).stdout)


def test_podman_hands_out_the_gpus(tmp_path):
    server = Server(tmp_path)
    (tmp_path / "client.c").write_text(CLIENT)
    compile_c(tmp_path / "client.c", server.image / "client", "-lnvidia-ml")

    def uuids(devices, *command):
        return server.listed([f"--device=omnivml/gpu={device}" for device in devices], *command)

    expected = server.uuids
    assert uuids(["all"], "/client") == expected
    assert uuids([2, expected[5]], "/client") == [expected[2], expected[5]]
    assert uuids([7], "nvidia-smi", "-L") == expected[7:]


def test_the_pod_is_valid():
    pod = yaml.safe_load(example("servers.md", "Kubernetes", "yaml"))
    kubernetes_validate.validate(pod, "1.34", strict=True)
    pod["spec"]["containers"][0]["volumeMounts"][0]["readonly"] = True
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(pod, "1.34", strict=True)


def test_the_pod_lists_the_gpus_that_amds_plugin_gave_it(tmp_path):
    server = Server(tmp_path)
    run("env", "-C", REPO, "packaging/install.sh", "target/dist", tmp_path / "node", "/usr", "0")
    spec = yaml.safe_load(example("servers.md", "Kubernetes", "yaml"))["spec"]
    [container], [volume] = spec["containers"], spec["volumes"]
    [mount] = container["volumeMounts"]
    given = [3, 6]
    assert container["resources"]["limits"] == {"amd.com/gpu": len(given)}

    # The plugin's `Allocate` (internal/pkg/plugin/plugin.go) names these nodes, and sets no
    # variable and no mount.
    nodes = ["/dev/kfd", *(node for gpu in given for node in server.nodes[gpu])]
    options = [f"--device={node}:{node}:rw" for node in nodes]
    options.append(f"--volume={tmp_path}/node{volume['hostPath']['path']}:{mount['mountPath']}:ro")
    expected = [server.uuids[gpu] for gpu in given]
    assert server.listed(options, *container["command"]) == expected
    unprivileged = [*options, "--user=2001", "--cap-drop=all", "--read-only"]
    assert server.listed(unprivileged, *container["command"]) == expected
