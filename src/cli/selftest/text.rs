//! The report, for people.

use clap::builder::styling::AnsiColor;

use super::{
    GpuReport, Report,
    judge::Verdict,
    run::{Figures, Phase, Sample, highest, lowest},
};
use crate::cli::output::{BOLD, paint};

const PLOT_WIDTH: usize = 60;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const COLUMNS: [(&str, &str); 4] =
    [("load", "%"), ("clock", "MHz"), ("power", "W"), ("memory", "MiB")];

fn columns(figures: &Figures) -> [Option<f64>; 4] {
    [figures.load, figures.clock, figures.power, figures.memory]
}

pub fn render(report: &Report, has_archive: bool) -> String {
    let mut lines = Vec::new();
    for gpu in &report.gpus {
        describe(gpu, &mut lines);
        lines.push(String::new());
    }
    let summary = match report.result {
        _ if report.gpus.is_empty() => "No GPU is listed; `omnivml doctor` tells why.",
        Verdict::Pass => "All checks passed.",
        Verdict::Fail => "A check failed: do not trust that reading here.",
        _ => "No reading was shown to be wrong, but the test is incomplete, for the reasons above.",
    };
    lines.push(paint(color(report.result).on_default().bold(), summary));
    let purpose = match report.result {
        Verdict::Pass => "to have your GPU in the table of tested hardware",
        Verdict::Fail => "so that we can mend it",
        _ => "if it looks like a fault of ours",
    };
    let how = if has_archive { "" } else { "run it with `--output selftest.tar.gz` and " };
    if !report.gpus.is_empty() {
        lines.push(format!("Please {how}attach the archive to an issue, {purpose}."));
    }
    lines.join("\n") + "\n"
}

fn color(verdict: Verdict) -> AnsiColor {
    match verdict {
        Verdict::Pass => AnsiColor::Green,
        Verdict::Fail => AnsiColor::Red,
        Verdict::Inconclusive => AnsiColor::Yellow,
        Verdict::Unsupported | Verdict::Skipped => AnsiColor::Cyan,
    }
}

fn describe(gpu: &GpuReport, lines: &mut Vec<String>) {
    lines.push(paint(BOLD, &format!("GPU {}: {} at {}", gpu.index, gpu.name, gpu.bus_id)));
    for check in &gpu.checks {
        let word = match check.verdict {
            Verdict::Pass => "pass",
            Verdict::Fail => "FAIL",
            Verdict::Inconclusive => "inconclusive",
            Verdict::Unsupported => "not on this GPU",
            Verdict::Skipped => "not checked",
        };
        let word = paint(color(check.verdict).on_default(), &format!("{word:<15}"));
        lines.push(format!("  {:<11} {word} {}", check.name, check.detail));
    }
    lines.extend(gpu.notes.iter().map(|note| format!("  note: {note}")));

    if gpu.beside.len() > 1 {
        let row = |first: &str, cells: [String; 4]| {
            format!("  {first:<16}{}", cells.map(|cell| format!("{cell:>12}")).concat())
        };
        lines.push(String::new());
        lines.push(row("under load", COLUMNS.map(|(name, unit)| format!("{name} {unit}"))));
        for opinion in &gpu.beside {
            let cell = |value: Option<f64>| value.map_or("-".into(), |value| format!("{value:.0}"));
            lines.push(row(opinion.source, columns(&opinion.figures).map(cell)));
        }
    }
    if let Some(last) = gpu.samples.last().filter(|last| last.phase != Phase::Before) {
        lines.push(String::new());
        lines.push(format!("  over {:.0} s:", last.seconds));
        lines.extend((0..COLUMNS.len()).filter_map(|column| plot(&gpu.samples, column)));
    }
}

/// One reading as a line of bars, from 0 to its highest value.
fn plot(samples: &[Sample], column: usize) -> Option<String> {
    let values = |samples: &[Sample]| {
        Vec::from_iter(samples.iter().filter_map(|sample| columns(&sample.figures)[column]))
    };
    let (low, high) = (lowest(&values(samples))?, highest(&values(samples))?);
    let bar = |samples| match highest(&values(samples)) {
        Some(value) => BARS[(value / high * (BARS.len() - 1) as f64).round() as usize],
        None => ' ',
    };
    let bars = String::from_iter(samples.chunks(samples.len().div_ceil(PLOT_WIDTH)).map(bar));
    let (name, unit) = COLUMNS[column];
    Some(format!("  {name:<7} {bars} {low:.0} to {high:.0} {unit}"))
}
