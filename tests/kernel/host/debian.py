"""Debian's packages, unpacked into folders. This machine's own packages and lists are left alone."""

import re
import subprocess
from pathlib import Path

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def output(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, text=True, stdout=subprocess.PIPE).stdout


def mirror(suite: str) -> str:
    """The address at which this machine's apt finds the archive that holds `suite`."""
    label = "Debian-Security" if suite.endswith("-security") else "Debian"
    addresses = output("apt-get", "indextargets", "--format=$(REPO_URI)", f"Label: {label}").split()
    if not addresses:
        raise SystemExit(f"apt knows no archive labelled {label}. Run `apt-get update` on Debian.")
    return addresses[0]


class Archive:
    """Some suites of Debian, as apt sees them on a machine where nothing is installed."""

    def __init__(self, folder: Path, *suites: str) -> None:
        self.downloads = folder / "archives"
        (self.downloads / "partial").mkdir(parents=True)
        (folder / "lists/partial").mkdir(parents=True)
        (folder / "status").touch()
        lines = [f"deb [signed-by={KEYRING}] {mirror(suite)} {suite} main\n" for suite in suites]
        (folder / "sources.list").write_text("".join(lines))
        self.options = [
            f"-oDir::Etc::sourcelist={folder}/sources.list",
            "-oDir::Etc::sourceparts=-",
            f"-oDir::State::lists={folder}/lists",
            f"-oDir::State::status={folder}/status",
            f"-oDir::Cache={folder}",
            "-oDir::Cache::pkgcache=pkgcache.bin",
            "-oAPT::Sandbox::User=root",
            "-oDebug::NoLocking=true",
            "-oAcquire::Retries=3",
        ]
        self.apt_get("update", "--error-on=any")

    def apt_get(self, *arguments: str) -> None:
        output("apt-get", "-qq", *self.options, *arguments, cwd=self.downloads)

    def names(self, prefix: str) -> list[str]:
        return output("apt-cache", *self.options, "pkgnames", prefix).split()

    def version(self, package: str) -> str:
        record = output("apt-cache", *self.options, "show", "--no-all-versions", package)
        versions: list[str] = re.findall(r"^Version: (.*)", record, re.MULTILINE)
        return versions[0]

    def unpack(self, root: Path, *packages: str) -> None:
        self.apt_get("download", *packages)
        self.unpack_downloads(root)

    def unpack_with_dependencies(self, root: Path, *packages: str) -> None:
        self.apt_get("install", "--download-only", "--no-install-recommends", *packages)
        self.unpack_downloads(root)

    def unpack_downloads(self, root: Path) -> None:
        for package in self.downloads.glob("*.deb"):
            output("dpkg-deb", "--extract", package, root)
            package.unlink()


def run_in(root: Path, *command: str | Path) -> list[str | Path]:
    """A command line that runs `command` with the /usr of `root`, and with no network."""
    script = 'mount --bind "$0/usr" /usr && PATH=/usr/bin exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "--net", "sh", "-c", script, root, *command]
