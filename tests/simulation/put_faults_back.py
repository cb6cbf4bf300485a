"""Shows that the sequences can fail: each fault is put into a copy of the source, and must be found."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
COPY = REPO / "target/simulation/faulty"
SOURCES = ["Cargo.lock", "Cargo.toml", "README.md", "build.rs", "packaging", "src", "tests"]


@dataclass
class Fault:
    what: str
    file: str
    right: str
    wrong: str
    # The test that must fail, and the invariant that it must name.
    test: str
    invariant: str


FAULTS = [
    Fault(
        "A Radeon that is asleep when a process starts has no temperature or limits",
        "src/system/device/sleep.rs",
        "self.wake_and_read();",
        "",
        "rx6600::watched",
        "readings",
    ),
    Fault(
        "A runtime status that cannot be read is taken for awake",
        "src/machine/runtime_pm.rs",
        "Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),",
        "Err(_) if true => Ok(false),",
        "sleep::short_of_descriptors",
        "sleep",
    ),
    Fault(
        "A GPU is taken for idle during one long job",
        "src/backend/pci_card.rs",
        "if !runtime_pm::is_unused(&self.card.pci.dir)",
        "if false",
        "sleep::one_long_job",
        "readings",
    ),
    Fault(
        "A GPU is taken for idle between short jobs",
        "src/machine/pci.rs",
        "Ok(sum)",
        "Ok(sum * 0)",
        "sleep::short_jobs",
        "readings",
    ),
    Fault(
        "A card that is waking has no temperature or limits",
        "src/system/device/sleep.rs",
        "if self.gpu.is_waking() ||",
        "if",
        "sleep::waking",
        "readings",
    ),
    Fault(
        "A card that is being reset loses its readings",
        "src/system/device/sleep.rs",
        "return Ok(last);",
        "drop(last);",
        "sleep::reset",
        "readings",
    ),
    Fault(
        "A sleeping card stays as warm as its last job left it",
        "src/system/device/sleep.rs",
        "last.degrees() > warm &&",
        "last.degrees() > warm + 100 &&",
        "sleep::cooling",
        "readings",
    ),
    Fault(
        "Time in which the process was stopped adds energy",
        "src/system/device/energy.rs",
        "if length <= LONGEST_GAP || was_paused",
        "",
        "phoenix::watched",
        "energy",
    ),
    Fault(
        "MI100's 32-bit counter is read only when a client asks",
        "src/system/device/energy.rs",
        "range.map(|_| COUNTER_PERIOD)",
        "None",
        "mi100::watched",
        "energy",
    ),
    Fault(
        "Energy is not sampled between a shutdown and the next init",
        "src/system/reuse.rs",
        "stop_jobs(&[Job::Energy])",
        "stop_jobs(&[])",
        "orin_nano::watched",
        "energy",
    ),
    Fault(
        "The library opens /dev/kfd, and so dies when a card is unbound",
        "src/backend/amdgpu/discover.rs",
        "identity.nodes.push(kfd::DEVICE.into());",
        "let _ = machine.root.open(kfd::DEVICE);",
        "rx6600::watched",
        "host",
    ),
    Fault(
        "A list that lacks the GPU whose KFD node gave EIO is used",
        "src/backend/amdgpu/discover.rs",
        "whole.fault = whole.fault.or(unread);",
        "",
        "mi210::watched",
        "listing",
    ),
    Fault(
        "A lock to half of a two-level clock's range pins the card at one level",
        "src/backend/amdgpu/control/clocks.rs",
        "if is_free_between &&",
        "if false &&",
        "rx6600::set",
        "setters",
    ),
    Fault(
        "A reset with no note goes to automatic mode",
        "src/backend/amdgpu/control/clocks.rs",
        "        if change.note.is_empty() {\n            return Ok(());",
        '        if change.note.is_empty() {\n            return gpu.dir().write(LEVEL, "auto");',
        "tuning::rx6600",
        "tuning",
    ),
    Fault(
        "A reset of one clock frees the other",
        "src/backend/amdgpu/control/clocks.rs",
        "let level = if is_shared {",
        "let level = if false {",
        "tuning::rx6600",
        "tuning",
    ),
    Fault(
        "A lock raises the owner's ceiling",
        "src/backend/amdgpu/control/clocks.rs",
        "Ok((lowest, owners.1))",
        "Ok((lowest, overdrive.allowed.unwrap_or(owners).1))",
        "tuning::rx6900xt",
        "tuning",
    ),
    Fault(
        "Locked ends are taken for the card's own",
        "src/backend/amdgpu/control/clocks.rs",
        "let owners = self.owners_ends(note, overdrive)?;",
        "let owners = overdrive.ends;",
        "tuning::mi300x",
        "tuning",
    ),
    Fault(
        "Moving the ends erases the owner's undervolt",
        "src/backend/amdgpu/control/overdrive.rs",
        "    commit_ends(dir, now.ends, to)",
        '    send(dir, "r")?;\n    commit_ends(dir, now.ends, to)',
        "tuning::rx6900xt",
        "tuning",
    ),
    Fault(
        "A reset erases the owner's fan curve",
        "src/backend/amdgpu/control/fan_curve.rs",
        "now.switch(&owners, dir, change)",
        'now.switch(&owners, dir, change).and_then(|()| dir.write(FILE, "r"))',
        "tuning::rx7900xtx",
        "tuning",
    ),
    Fault(
        "The note is saved only after the change",
        "src/backend/amdgpu/control/note.rs",
        "if let Err(error) = self.save() {",
        "if let Err(error) = Ok(()) {",
        "tuning::rx7900xtx",
        "tuning",
    ),
    Fault(
        "A reset undoes what the owner has set since",
        "src/backend/amdgpu/control/fan.rs",
        "if is_other_mode || note.owners(SHOWN_KEY)?",
        "if false && note.owners(SHOWN_KEY)?",
        "tuning::rx6600",
        "tuning",
    ),
    Fault(
        "A fan speed is lost in a sleep",
        "src/backend/amdgpu/control/fan.rs",
        "    keep_awake(gpu, change)?;\n",
        "",
        "tuning::rx6900xt",
        "tuning",
    ),
    Fault(
        "A sleep moves the range of the power limit",
        "src/backend/amdgpu/control/power.rs",
        "if sleep_moves_the_range(gpu)? {",
        "if false {",
        "tuning::rx6600",
        "tuning",
    ),
    Fault(
        "A failed write is called not supported",
        "src/backend/amdgpu/control/mod.rs",
        "{ Error::Failed } else",
        "{ Error::NotSupported } else",
        "tuning::mi210",
        "tuning",
    ),
    Fault(
        "A lock of RDNA 3's memory leaves its graphics clock without boost",
        "src/backend/amdgpu/control/clocks.rs",
        "&& auto_ends_boost(self.gpu)?",
        "&& false",
        "tuning::rx7900xtx",
        "tuning",
    ),
]


def copy_sources() -> None:
    shutil.rmtree(COPY, ignore_errors=True)
    COPY.mkdir(parents=True)
    for name in SOURCES:
        if (REPO / name).is_dir():
            # Without their old times, so that cargo sees that the last run's fault has gone.
            unbuilt = shutil.ignore_patterns("target")
            shutil.copytree(REPO / name, COPY / name, ignore=unbuilt, copy_function=shutil.copy)
        else:
            shutil.copy(REPO / name, COPY / name)


def run_with(fault: Fault) -> str:
    """What the fault's test prints."""
    path = COPY / fault.file
    source = path.read_text()
    if source.count(fault.right) != 1:
        sys.exit(f"{fault.file} must have {fault.right!r} once: bring {__file__} up to date")
    path.write_text(source.replace(fault.right, fault.wrong))
    # The default seed is known to find each fault, whatever a longer run may be using.
    variables = {**os.environ, "SEED": "1", "SOAK": "10", "RUST_BACKTRACE": "0"}
    command = [os.environ.get("CARGO", "cargo"), "test", "--quiet", "--test=sequences"]
    result = subprocess.run(
        [*command, f"--target-dir={COPY.parent}", "--", "--exact", fault.test],
        cwd=COPY / "tests/simulation",
        env=variables,
        capture_output=True,
        text=True,
        check=False,
    )
    path.write_text(source)
    return result.stdout + result.stderr


def main() -> None:
    copy_sources()
    for fault in FAULTS:
        printed = run_with(fault)
        _, is_found, report = printed.partition(f"\nbroken {fault.invariant}: ")
        if not is_found:
            sys.exit(f"{printed}\nNOT FOUND: {fault.what}")
        shrunk = report.partition("\n\n")[0]
        print(f"Found: {fault.what}\n{shrunk}\n", flush=True)


if __name__ == "__main__":
    main()
