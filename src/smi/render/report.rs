//! `-q`, as text or as XML: one walk over the table of fields.

use super::dtd;
use crate::{
    gpu::Version,
    smi::{
        fields::{self, Field, Shape, Shown},
        source::{ProcessRow, Round, Source},
        time,
        value::{Answer, Kind, Missing, Style, Value},
    },
};

/// Where a line has its colon. NVIDIA's lines for a process have it further left.
const COLON: usize = 55;
const PROCESS_COLON: usize = 42;

/// `-q`, with only `sections` if there are any.
pub fn text(round: &Round, sections: &[&str]) -> String {
    let mut report = Report::start_text(round);
    report.gpu_count();
    for gpu in &round.gpus {
        report.raw(&format!("GPU {}", gpu.fact("pci.bus_id")));
        report.depth += 1;
        let is_wanted = |field: &&Field| match sections {
            [] => field.shown != Shown::OnRequest,
            _ => sections.contains(&field.section),
        };
        report.fields(&**gpu, fields::top().filter(is_wanted));
        report.depth -= 1;
        report.text.push('\n');
    }
    report.text
}

/// `-q -x`.
pub fn xml(round: &Round, has_dtd: bool) -> String {
    let mut report = Report::start_xml(round, "device", has_dtd.then(dtd::device));
    report.gpu_count();
    for gpu in &round.gpus {
        report.raw(&format!("<gpu id=\"{}\">", gpu.fact("pci.bus_id")));
        report.indented(|report| report.fields(&**gpu, fields::top()));
        report.raw("</gpu>\n");
    }
    report.end_xml()
}

/// `-q -u`.
pub fn units(round: &Round) -> String {
    let mut report = Report::start_text(round);
    report.no_units();
    report.text + "\n"
}

/// `-q -u -x`, from which micromamba and pixi take the CUDA version.
pub fn units_xml(round: &Round, has_dtd: bool) -> String {
    let mut report = Report::start_xml(round, "unit", has_dtd.then(dtd::unit));
    report.no_units();
    report.end_xml()
}

/// A label for text and a tag for XML.
type Title<'a> = (&'a str, &'a str);

struct Report<'a> {
    round: &'a Round<'a>,
    style: Style,
    depth: usize,
    colon: usize,
    text: String,
}

impl<'a> Report<'a> {
    fn start_text(round: &'a Round) -> Self {
        let text = "\n==============NVSMI LOG==============\n\n".into();
        let mut report = Self { round, style: Style::Report, depth: 0, colon: COLON, text };
        report.preamble();
        report.text.push('\n');
        report
    }

    /// `subject` is `device` or `unit`. With a `dtd` the report holds that, and names no file.
    fn start_xml(round: &'a Round, subject: &str, dtd: Option<String>) -> Self {
        // NVIDIA changed the number at driver 580, our default. We wait for 590, because Telegraf
        // picks its parser by it, and some releases refuse a number that they do not know.
        let schema = if round.versions.has_retired_calls() { 13 } else { 12 };
        let kind = match dtd {
            Some(dtd) => format!("[\n{dtd}]"),
            None => format!("SYSTEM \"nvsmi_{subject}_v{schema}.dtd\""),
        };
        let text = format!(
            "<?xml version=\"1.0\" ?>\n<!DOCTYPE nvidia_smi_log {kind}>\n<nvidia_smi_log>\n"
        );
        let mut report = Self { round, style: Style::Xml, depth: 1, colon: COLON, text };
        report.preamble();
        report
    }

    fn end_xml(self) -> String {
        self.text + "</nvidia_smi_log>\n"
    }

    fn is_xml(&self) -> bool {
        self.style == Style::Xml
    }

    fn pick<'t>(&self, (label, tag): Title<'t>) -> &'t str {
        if self.is_xml() { tag } else { label }
    }

    fn raw(&mut self, line: &str) {
        let indent = if self.is_xml() { "\t" } else { "    " }.repeat(self.depth);
        self.text.extend([&indent, line, "\n"]);
    }

    fn indented(&mut self, body: impl FnOnce(&mut Self)) {
        self.depth += 1;
        body(self);
        self.depth -= 1;
    }

    fn line(&mut self, title: Title, kind: Kind, reading: Answer) {
        let title = self.pick(title);
        let value = match reading {
            Ok(value) => kind.write(&value, self.style),
            Err(missing) => missing.to_string(),
        };
        let line = if self.is_xml() {
            format!("<{title}>{}</{title}>", quick_xml::escape::escape(value))
        } else {
            format!("{title:0$}: {value}", self.colon - 4 * self.depth)
        };
        self.raw(&line);
    }

    fn fact(&mut self, title: Title, value: impl Into<Value>) {
        self.line(title, Kind::Text, Ok(value.into()));
    }

    fn missing(&mut self, title: Title, why: Missing) {
        self.line(title, Kind::Text, Err(why));
    }

    fn group(&mut self, title: Title, body: impl FnOnce(&mut Self)) {
        match self.pick(title) {
            "" => body(self),
            tag if self.is_xml() => {
                self.raw(&format!("<{tag}>"));
                self.indented(body);
                self.raw(&format!("</{tag}>"));
            }
            label => {
                self.raw(label);
                self.indented(body);
            }
        }
    }

    /// Lines that text indents under the one before, and XML puts beside it.
    fn details(&mut self, body: impl FnOnce(&mut Self)) {
        if self.is_xml() { body(self) } else { self.indented(body) }
    }

    fn preamble(&mut self) {
        let round = self.round;
        self.fact(("Timestamp", "timestamp"), round.time.strftime(time::CTIME).to_string());
        self.fact(("Driver Version", "driver_version"), &*round.versions.driver);
        self.fact(("CUDA Version", "cuda_version"), round.versions.cuda.to_string());
    }

    fn no_units(&mut self) {
        self.missing(("HIC Info", "hic_info"), Missing::UNSUPPORTED);
        self.fact(("Attached Units", "attached_units"), 0);
    }

    fn gpu_count(&mut self) {
        self.fact(("Attached GPUs", "attached_gpus"), self.round.count);
    }

    fn shows(&self, gpu: &dyn Source, shown: Shown) -> bool {
        let branch = self.round.versions.driver_branch();
        let is_old = || gpu.fact("compute_cap").parse().is_ok_and(|own: Version| own.major < 8);
        match shown {
            Shown::Always | Shown::OnRequest => true,
            Shown::FromDriver(first) => branch >= first,
            Shown::BeforeDriver(first) => branch < first,
            Shown::FromAmpere => !is_old(),
            Shown::BeforeAmpere => is_old(),
        }
    }

    fn fields(&mut self, gpu: &dyn Source, fields: impl IntoIterator<Item = &'static Field>) {
        for field in fields {
            self.field(gpu, field);
        }
    }

    fn field(&mut self, gpu: &dyn Source, field: &'static Field) {
        let title = (field.label, field.tag);
        let is_left_out = self.pick(title).is_empty() && field.members().is_empty();
        if is_left_out || !self.shows(gpu, field.shown) {
            return;
        }
        let is_blank = |members| {
            fields::flattened(members)
                .iter()
                .all(|each| gpu.read(each) == Err(Missing::UNSUPPORTED))
        };
        match field.shape {
            Shape::Line => self.line(title, field.kind, gpu.read(field)),
            Shape::OptionalGroup(members) if is_blank(members) => {
                self.missing(title, Missing::UNSUPPORTED);
            }
            Shape::Group(members) | Shape::OptionalGroup(members) => {
                self.group(title, |report| report.fields(gpu, members));
            }
            Shape::Processes => self.list(title, gpu.processes(), Self::process),
            Shape::ClockLevels => self.list(title, gpu.clock_levels(), Self::clock_level),
            Shape::Pages { double_bit } => {
                let pages = gpu.retired_pages().map(|all| if double_bit { all } else { vec![] });
                self.list(title, pages, |report, address| {
                    report.fact(("", "retired_page_address"), format!("{address:#018x}"));
                });
            }
            Shape::Empty(word) if self.is_xml() && !word.is_empty() => {
                self.group(title, |report| report.raw(word));
            }
            Shape::Empty(_) => self.list(title, Ok(vec![]), |_, ()| {}),
        }
    }

    fn list<T>(&mut self, title: Title, items: Result<Vec<T>, Missing>, write: fn(&mut Self, T)) {
        match items {
            Err(why) => self.missing(title, why),
            Ok(items) if items.is_empty() && !self.is_xml() => self.fact(title, "None"),
            Ok(items) => self.group(title, |report| {
                for item in items {
                    write(report, item);
                }
            }),
        }
    }

    fn process(&mut self, process: ProcessRow) {
        self.colon = PROCESS_COLON;
        self.group(("", "process_info"), |report| {
            report.missing(("GPU instance ID", "gpu_instance_id"), Missing::UNSUPPORTED);
            report.missing(("Compute instance ID", "compute_instance_id"), Missing::UNSUPPORTED);
            report.fact(("Process ID", "pid"), process.pid);
            report.details(|report| {
                report.fact(("Type", "type"), process.kind());
                report.line(("Name", "process_name"), Kind::Text, process.name);
                report.line(("Used GPU Memory", "used_memory"), Kind::Mebibytes, process.memory);
            });
        });
        self.colon = COLON;
    }

    fn clock_level(&mut self, (memory, graphics): (u32, Vec<u32>)) {
        let rate = |report: &mut Self, title, megahertz: u32| {
            report.line(title, Kind::Unit("MHz"), Ok(megahertz.into()));
        };
        self.group(("", "supported_mem_clock"), |report| {
            rate(report, ("Memory", "value"), memory);
            report.details(|report| {
                for megahertz in graphics {
                    rate(report, ("Graphics", "supported_graphics_clock"), megahertz);
                }
            });
        });
    }
}
