//! The report, for people.

use std::path::Path;

use clap::builder::styling::AnsiColor;

use super::{
    Report, Severity,
    gpus::{Gpu, ReadingReport},
    probe::Provider,
    python::{Answers, Python},
};
use crate::{
    Error,
    cli::{
        cuda::{Answer, Status},
        output::{BOLD, paint},
    },
};

const WIDTH: usize = 100;
/// A list of processes has a source for each. The file with the value is opened last.
const MOST_SOURCES: usize = 3;

pub fn render(report: &Report) -> String {
    let mut lines = vec![paint(BOLD, &format!("omnivml {}", report.omnivml))];
    let mut fact = |label: &str, value: &str| lines.push(format!("  {label:<9} {value}"));
    let library = report.library.as_ref().map(|library| {
        let whose = match library.provider {
            Provider::Omnivml => "omnivml's",
            Provider::Zluda => "ZLUDA's own",
            Provider::Other => "not omnivml's",
        };
        format!("{} ({whose})", library.path)
    });
    fact(
        "NVML",
        library.as_deref().unwrap_or("none on the search path, where `omnivml run` puts it"),
    );
    let zluda = report.zluda.as_ref().map(|zluda| format!("{} ({})", zluda.folder, zluda.release));
    fact("ZLUDA", zluda.as_deref().unwrap_or("none on the search path"));
    fact("Versions", &format!("CUDA {}, driver {}", report.cuda_version, report.driver_version));
    fact("Config", report.config_file.as_deref().unwrap_or("no file"));
    if report.root != "/" {
        fact("Root", &report.root);
    }

    for (position, gpu) in report.gpus.iter().enumerate() {
        let twin = report.gpus[..position].iter().find(|other| is_alike(other, gpu));
        lines.push(String::new());
        describe(gpu, twin.and_then(|twin| twin.index), &report.root, &mut lines);
    }

    if let Some(answer) = report.cuda.as_ref().filter(|answer| answer.status == Status::Answered) {
        lines.push(String::new());
        describe_answer(answer, &mut lines);
    }

    if let Some(python) = &report.python {
        lines.push(String::new());
        describe_python(python, &mut lines);
    }

    lines.push(String::new());
    for finding in &report.findings {
        let label = match finding.severity {
            Severity::Problem => paint(AnsiColor::Red.on_default().bold(), "problem:"),
            Severity::Warning => paint(AnsiColor::Yellow.on_default().bold(), "warning:"),
        };
        lines.push(format!("{label} {}\n         {}", finding.message, finding.remedy));
    }
    if report.findings.is_empty() {
        lines.push(paint(AnsiColor::Green.on_default(), "No problems found."));
    }
    lines.join("\n") + "\n"
}

fn describe_python(python: &Python, lines: &mut Vec<String>) {
    let who = match python.status.answers {
        Answers::Everyone => "your own code and its packages",
        Answers::Monitors => "your own code, known monitors and enabled packages",
        Answers::Nobody => "nobody",
    };
    lines.push(paint(BOLD, &format!("Python: {}", python.executable)));
    lines.push(format!("  omnivml answers {who}, as {}", python.status.reason));
    for package in &python.status.packages {
        let verdict = if package.answered { "answered" } else { "not answered" };
        let mut line = format!("    {:<23} {verdict}, as {}", package.name, package.reason);
        if let Some(command) = &package.command {
            line += &format!("; to change that: {command}");
        }
        lines.push(line);
    }
}

fn describe_answer(answer: &Answer, lines: &mut Vec<String>) {
    let told = |text: &Option<String>| text.clone().unwrap_or("?".into());
    let title = format!("{} says ({})", told(&answer.api), told(&answer.library));
    lines.push(paint(BOLD, &title));
    if answer.devices.is_empty() {
        lines.push("  no GPU".into());
    }
    for (index, device) in answer.devices.iter().enumerate() {
        let size = told(&device.total.map(|bytes| (bytes >> 20).to_string()));
        let [name, bus_id, uuid] = [&device.name, &device.bus_id, &device.uuid].map(told);
        lines.push(format!("  {index}: {name} at {bus_id}, {uuid}, {size} MiB"));
    }
}

/// Whether two GPUs have the same readings to give. A server's need not be shown 64 times.
fn is_alike(one: &Gpu, other: &Gpu) -> bool {
    let errors = |gpu: &Gpu| gpu.readings.iter().map(|it| it.error.clone()).collect::<Vec<_>>();
    one.name == other.name && one.asleep == other.asleep && errors(one) == errors(other)
}

fn describe(gpu: &Gpu, twin: Option<usize>, root: &str, lines: &mut Vec<String>) {
    let title = gpu.index.map_or("Not listed".into(), |index| format!("GPU {index}"));
    lines.push(paint(BOLD, &format!("{title}: {} at {}", gpu.name, gpu.bus_id)));
    lines.push(format!("  because {}", gpu.reason));
    if let Some(source) = &gpu.name_source {
        lines.push(format!("  named from {source}"));
    }
    let (Some(_), Some(backend), Some(uuid), Some(capability)) =
        (gpu.index, gpu.backend, &gpu.uuid, &gpu.compute_cap)
    else {
        return;
    };
    lines.push(format!("  {uuid}, compute capability {capability}, {backend} back end"));
    if gpu.asleep {
        lines.push("  asleep, so its sensors were not read".into());
    }
    lines.extend(gpu.caveats.iter().map(|caveat| format!("  note: {caveat}")));
    if let Some(index) = twin {
        lines.push(format!("  read as GPU {index} is; --json has its figures"));
        return;
    }

    let device = device_folder(gpu);
    if let Some(folder) = device {
        lines.push(format!("  files are under {}", folder.display()));
    }
    let unsupported = Some(Error::NotSupported.to_string());
    let (absent, present): (Vec<&ReadingReport>, _) =
        gpu.readings.iter().partition(|reading| reading.error == unsupported);
    for reading in present {
        let earlier = reading.sources.len().saturating_sub(MOST_SOURCES);
        let last = reading.sources[earlier..].iter().map(|it| shortened(it.as_ref(), device, root));
        let mut sources: Vec<_> = last.collect();
        if earlier > 0 {
            sources.insert(0, "...".into());
        }
        let value = reading.value.as_ref().or(reading.error.as_ref()).map_or("", String::as_str);
        let line = format!("    {:<23} {value:<19} {}", reading.name, sources.join(" "));
        lines.push(line.trim_end().into());
    }
    let mut line = "  not supported:".to_owned();
    for reading in &absent {
        if line.len() + reading.name.len() >= WIDTH {
            lines.push(std::mem::replace(&mut line, "   ".into()));
        }
        line = format!("{line} {}", reading.name);
    }
    if !absent.is_empty() {
        lines.push(line);
    }
}

/// The GPU's PCI folder, if any source lies in it. A partition's is that of function 0.
fn device_folder(gpu: &Gpu) -> Option<&Path> {
    let (slot, _function) = gpu.bus_id.rsplit_once('.')?;
    let sources = gpu.readings.iter().flat_map(|reading| &reading.sources);
    let mut folders = sources.flat_map(|source| Path::new(source).ancestors());
    folders.find(|folder| folder.file_stem().is_some_and(|name| name == slot))
}

/// A path from the GPU's folder if it is the GPU's or a bridge's, else from the root.
fn shortened(source: &Path, device: Option<&Path>, root: &str) -> String {
    let relative = |(up, folder): (usize, &Path)| {
        let rest =
            source.strip_prefix(folder).ok().filter(|it| up == 0 || it.iter().count() == 1)?;
        Some(Path::new(&"../".repeat(up)).join(rest))
    };
    let own = device.and_then(|folder| folder.ancestors().enumerate().find_map(relative));
    let from_root = || Path::new("/").join(source.strip_prefix(root).unwrap_or(source));
    own.unwrap_or_else(from_root).display().to_string()
}
