//! Gives the renderers the values in real outputs of NVIDIA's program, and expects those outputs
//! back. Figures go in as bare numbers in NVML's units. python_tests/smi/test_captures.py runs
//! these.

use std::{collections::HashMap, env, fs, path::PathBuf};

use jiff::civil::DateTime;
use omnivml::smi::{
    fields::{self, Field, Shape},
    source::{Connection, ProcessLoad},
    value::{Answer, Kind, Missing},
};

use crate::stage::{Gpu, Stage, process};

fn capture(name: &str) -> String {
    let folder = PathBuf::from(env::var_os("SMI_CAPTURES").expect("SMI_CAPTURES is not set"));
    fs::read_to_string(folder.join(name)).expect(name)
}

fn assert_same(ours: &str, theirs: &str) {
    for (ours, theirs) in ours.lines().zip(theirs.lines()) {
        assert_eq!(ours, theirs);
    }
    assert_eq!(ours, theirs);
}

fn figure(text: &str) -> f64 {
    let digits = text.split(|c: char| !c.is_ascii_digit() && !"-.".contains(c)).next().unwrap();
    digits.parse().expect(text)
}

/// The fewest bytes that are written as this many MiB.
fn bytes(text: &str) -> u64 {
    ((figure(text) as u64) << 20).saturating_sub((1 << 20) - 1)
}

fn reading(kind: Kind, text: &str) -> Answer {
    Ok(match (kind, text) {
        (_, "N/A" | "[N/A]" | "-") => return Err(Missing::UNSUPPORTED),
        _ if text.contains("deprecated") => return Err(Missing::DEPRECATED),
        (Kind::Text, _) => text.into(),
        (Kind::Mebibytes, _) => bytes(text).into(),
        (Kind::Watts | Kind::FinePercent, _) => ((figure(text) * 1000.0).round() as u64 + 4).into(),
        (Kind::Hex(_), _) => u64::from_str_radix(text.trim_start_matches("0x"), 16).unwrap().into(),
        (Kind::State, _) => (figure(&text[1..]) as u32).into(),
        (Kind::Flag(..), _) => ["Enabled", "Yes", "Active", "On"].contains(&text).into(),
        _ if figure(text) < 0.0 => (figure(text) as i32).into(),
        _ => (figure(text) as u64).into(),
    })
}

fn gpu<'a>(values: impl IntoIterator<Item = (&'a str, &'a str)>) -> Gpu {
    let mut gpu = Gpu::default();
    for (name, text) in values {
        let field = fields::named(name).expect(name);
        gpu.put(field, reading(field.kind, text));
    }
    gpu
}

fn ctime(text: &str) -> DateTime {
    DateTime::strptime("%a %b %d %T %Y", text.trim()).expect(text)
}

fn words(line: &str) -> Vec<&str> {
    line.split([' ', '|']).filter(|word| !word.is_empty()).collect()
}

fn names(header: &str) -> Vec<&str> {
    header.split(", ").map(|title| title.split(' ').next().unwrap()).collect()
}

#[test]
#[ignore = "needs the captures"]
fn csv() {
    for name in ["query-gpu.h100-590.csv", "query-gpu.rtx4080s-595.csv", "query-gpu.8xa100.csv"] {
        let text = capture(name);
        let names = names(text.lines().next().unwrap());
        let rows = text.lines().skip(1).map(|row| gpu(names.iter().copied().zip(row.split(", "))));
        let line = format!("--query-gpu={} --format=csv", names.join(","));
        assert_same(&Stage::of(rows.collect()).show(&line), &text);
    }
    for name in ["compute-apps.rtx4080s-595.csv", "compute-apps-idle.h100-590.csv"] {
        let text = capture(name);
        let names = names(text.lines().next().unwrap());
        let rows: Vec<Vec<_>> = text.lines().skip(1).map(|row| row.split(", ").collect()).collect();
        let mut gpu = gpu(rows.iter().flat_map(|row| (0..5).map(|at| (names[at], row[at]))));
        let apps =
            rows.iter().map(|row| process(figure(row[5]) as u32, "C", row[6], bytes(row[7])));
        gpu.processes = apps.chain([process(1, "G", "desktop", 1)]).collect();
        let line = format!("--query-compute-apps={} --format=csv", names.join(","));
        assert_same(&Stage::of(vec![gpu]).show(&line), &text);
    }
}

#[test]
#[ignore = "needs the captures"]
fn table() {
    for (name, product) in [
        ("table-idle.h100-590.txt", "NVIDIA H100 80GB HBM3"),
        ("table-procs.h100-590.txt", "NVIDIA H100 80GB HBM3"),
        ("table-procs.rtx4080s-595.txt", "NVIDIA GeForce RTX 4080 SUPER"),
    ] {
        let text = capture(name);
        let lines: Vec<_> = text.lines().map(words).collect();
        let [.., persistence, bus_id, display, ecc] = lines[8][..] else { panic!() };
        let second = "fan.speed temperature.gpu pstate power.draw / enforced.power.limit \
                      memory.used / memory.total utilization.gpu compute_mode";
        let second = second.split(' ').zip(lines[9].iter().copied()).filter(|pair| pair.0 != "/");
        let mut gpu = gpu(second.chain([
            ("index", "0"),
            ("name", product),
            ("persistence_mode", persistence),
            ("pci.bus_id", bus_id),
            ("display_active", display),
            ("ecc.mode.current", if ecc == "N/A" { ecc } else { "On" }),
            ("ecc.errors.uncorrected.volatile.total", ecc),
            ("mig.mode.current", lines[10][0]),
        ]));
        let rows = lines[18..].iter().filter(|row| row.len() == 7);
        let rows = rows.map(|row| process(figure(row[3]) as u32, row[4], row[5], bytes(row[6])));
        gpu.processes = rows.collect();
        let (driver, cuda) = (lines[2][4].into(), lines[2][7].into());
        let time = ctime(text.lines().next().unwrap());
        assert_same(&Stage { time, driver, cuda, gpus: vec![gpu] }.show(""), &text);
    }
}

/// A report's values, each under the titles that lead to it: `/PCI/Bus`.
type Outline = Vec<(String, String)>;

fn text_outline(text: &str) -> Outline {
    let (mut path, mut outline) = (Vec::new(), Vec::new());
    for line in text.lines() {
        let depth = (line.len() - line.trim_start().len()) / 4;
        path.truncate(depth);
        match line.split_once(" : ") {
            Some((label, value)) => {
                let groups = path.iter().skip(1).map(|group| format!("/{group}"));
                outline.push((groups.collect::<String>() + "/" + label.trim(), value.into()));
            }
            None => path.push(line.trim()),
        }
    }
    outline
}

fn xml_outline(text: &str) -> Outline {
    let (mut path, mut outline) = (Vec::new(), Vec::new());
    for line in text.lines().skip(2) {
        path.truncate(line.len() - line.trim_start().len());
        match line.trim().split(['<', '>']).collect::<Vec<_>>()[..] {
            [_, tag, value, _, _] => {
                let groups = path.iter().skip(2).map(|group| format!("/{group}"));
                outline.push((groups.collect::<String>() + "/" + tag, value.into()));
            }
            [_, tag, _] => path.push(tag),
            _ => {}
        }
    }
    outline
}

fn staged(outline: &Outline, title: fn(&Field) -> &'static str, is_xml: bool) -> Stage {
    let values: HashMap<&str, &str> = outline.iter().map(|(k, v)| (&**k, &**v)).collect();
    let mut gpu = Gpu::default();
    let mut pending: Vec<_> = fields::top().map(|field| (String::new(), field)).collect();
    while let Some((mut path, field)) = pending.pop() {
        if !title(field).is_empty() {
            path = format!("{path}/{}", title(field).trim());
            if let (Shape::Line, Some(text)) = (field.shape, values.get(&*path)) {
                gpu.put(field, reading(field.kind, text));
            }
        }
        pending.extend(field.members().iter().map(|member| (path.clone(), member)));
    }
    let under =
        |start: &'static str| outline.iter().filter(move |(path, _)| path.starts_with(start));
    let lines: Vec<_> = under(if is_xml { "/processes/" } else { "/Processes/" }).collect();
    for entry in lines.chunks(6) {
        let [pid, kind, name, memory] = [2, 3, 4, 5].map(|at| &*entry[at].1);
        gpu.processes.push(process(figure(pid) as u32, kind, name, bytes(memory)));
    }
    for (path, rate) in under("/supported_clocks/") {
        let levels = gpu.clock_levels.get_or_insert_default();
        match levels.last_mut() {
            Some(level) if !path.ends_with("/value") => level.1.push(figure(rate) as u32),
            _ => levels.push((figure(rate) as u32, Vec::new())),
        }
    }
    gpu.retired_pages = under("/retired_pages/").any(|(_, count)| count == "0").then(Vec::new);
    let is_turing = outline.iter().any(|(_, value)| value == "Turing");
    gpu.set("compute_cap", if is_turing { "7.5" } else { "8.9" });
    let [time, driver, cuda] = [0, 1, 2].map(|at| outline[at].1.clone());
    Stage { time: ctime(&time), driver, cuda, gpus: vec![gpu] }
}

fn assert_same_text(text: &str) {
    assert_same(&staged(&text_outline(text), |field| field.label, false).show("-q"), text);
}

fn assert_same_xml(text: &str) {
    assert_same(&staged(&xml_outline(text), |field| field.tag, true).show("-q -x"), text);
}

#[test]
#[ignore = "needs the captures"]
fn reports() {
    assert_same_text(&capture("query.rtx4080s-595.txt"));
    assert_same_xml(&capture("query-xml.t4-595.xml"));
}

/// These GPUs title their four temperature limits as relative ones, which we never do.
#[test]
#[ignore = "needs the captures"]
fn reports_but_for_relative_limits() {
    let retitled = capture("query.h100-590.txt")
        .replace("Shutdown T.Limit Temp", "Shutdown Temp        ")
        .replace("Slowdown T.Limit Temp", "Slowdown Temp        ")
        .replace("Operating T.Limit Temp", "Operating Temp        ");
    assert_same_text(&retitled);
    let xml = capture("query-xml.rtx4000ada-595.xml");
    assert_same_xml(&xml.replace("_tlimit_threshold", "_threshold"));
}

#[test]
#[ignore = "needs the captures"]
fn list_version_and_links() {
    let stage = Stage {
        driver: "590.48.01".into(),
        cuda: "13.1".into(),
        ..Stage::of(vec![gpu([
            ("index", "0"),
            ("name", "NVIDIA GeForce RTX 4080 SUPER"),
            ("uuid", "GPU-00000000-0000-0000-0000-000000000000"),
        ])])
    };
    assert_same(&stage.show("-L"), &capture("list.rtx4080s-595.txt"));
    assert_same(&stage.show("nvlink -s"), &capture("nvlink-s.rtx4080s-595.txt"));
    assert_same(&stage.show("--version"), &capture("version.h100-590.txt"));
}

/// The header and the first round.
fn first_round(text: &str, rows: usize) -> String {
    text.split_inclusive('\n').take(2 + rows).collect()
}

#[test]
#[ignore = "needs the captures"]
fn monitors() {
    let text = first_round(&capture("dmon.h100-590.txt"), 1);
    let columns = "index power.draw temperature.gpu temperature.memory utilization.gpu \
        utilization.memory utilization.encoder utilization.decoder utilization.jpeg \
        utilization.ofa clocks.mem clocks.sm";
    let row = words(text.lines().nth(2).unwrap());
    let values = columns.split(' ').zip(row.iter().copied()).chain([("clocks.gr", row[11])]);
    assert_same(&Stage::of(vec![gpu(values)]).show("dmon"), &text);

    for (name, rows) in [("pmon.rtx4080s-595.txt", 7), ("pmon-idle.h100-590.txt", 1)] {
        let text = first_round(&capture(name), rows);
        let mut gpu = gpu([("index", "0")]);
        for row in text.lines().skip(2).map(words) {
            let Ok(pid) = row[1].parse() else { continue };
            let path = format!("/usr/bin/{}", row[9].replace("videobr", "videobridge"));
            gpu.processes.push(process(pid, row[2], &path, 0));
            let percent = [3, 4, 5, 6, 7, 8].map(|at| row[at].parse().ok());
            gpu.loads.push(ProcessLoad { pid, percent });
        }
        assert_same(&Stage::of(vec![gpu]).show("pmon"), &text);
    }
}

/// The legend is in our own words, and one capture was cut to its first eleven columns.
#[test]
#[ignore = "needs the captures"]
fn topology() {
    for (name, width) in [("topo-m.rtx4080s-595.txt", usize::MAX), ("topo-m-cut.8xa100.txt", 11)] {
        let matrix = |text: &str| -> Vec<String> {
            let cut = |line: &str| line.split('\t').take(width).collect::<Vec<_>>().join("\t");
            text.lines().take_while(|line| !line.is_empty()).map(cut).collect()
        };
        let theirs = matrix(&capture(name));
        let count = theirs.len() - 1;
        let gpus = theirs[1..].iter().map(|row| {
            let cells: Vec<_> = row.split('\t').collect();
            let (cpus, node) = (cells[count + 1], cells[count + 2]);
            let mut gpu =
                gpu([("index", &cells[0][3..]), ("cpu_affinity", cpus), ("numa_affinity", node)]);
            gpu.connections.extend(cells[1..=count].iter().map(
                |cell| match cell.strip_prefix("NV") {
                    Some(links) => Connection::Links(links.parse().unwrap()),
                    None => Connection::Itself,
                },
            ));
            gpu
        });
        assert_eq!(matrix(&Stage::of(gpus.collect()).show("topo -m")), theirs);
    }
}
