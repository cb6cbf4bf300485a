//! What the vendors' own software says of a GPU, to stand beside our figures. It decides no check,
//! since it reads at another moment, and often means something else by the same word.

use std::{
    env::{self, consts::EXE_EXTENSION},
    path::Path,
    process::Command,
    thread,
    time::Duration,
};

use serde::Serialize;
use serde_json::Value;

use super::{
    client::Round,
    run::{Figures, mebibytes},
    watch::start_client,
};
use crate::{
    Device, System,
    backend::support::Monitor,
    cli::{Outcome, cuda, hardware, output::remark},
    gpu::PciAddress,
    os::child::transcript_of,
};

const TIME_LIMIT: Duration = Duration::from_secs(8);

#[derive(Serialize)]
pub struct Opinion {
    pub source: &'static str,
    #[serde(flatten)]
    pub figures: Figures,
}

impl Opinion {
    /// An error may name the user's files, so it is shown but not kept.
    fn new(source: &'static str, figures: Outcome<Figures>) -> Self {
        let figures = figures.inspect_err(|error| remark(format_args!("{source}: {error}")));
        Self { source, figures: figures.unwrap_or_default() }
    }
}

/// One for each that is installed.
pub fn opinions(system: &System, gpu: &Device) -> Vec<Opinion> {
    if let (Some(session), Some(index)) = (system.nvidia.session(), gpu.nvml_index()) {
        return vec![Opinion::new("NVIDIA's library", of_library(&session.library.path, index))];
    }
    if !hardware::is_hip(gpu) {
        return Vec::new();
    }
    let address = gpu.pci().address;
    let monitors = cuda::vendors_apis().flat_map(|api| api.monitors);
    thread::scope(|scope| {
        let threads =
            Vec::from_iter(monitors.map(|it| scope.spawn(move || of_monitor(it, address))));
        threads.into_iter().filter_map(|thread| thread.join().ok()?).collect()
    })
}

fn of_library(library: &Path, index: u32) -> Outcome<Figures> {
    let (mut client, _) = start_client(library, &[index as usize])?;
    let round: Round = client.receive(TIME_LIMIT).map_err(|trouble| trouble.to_string())?;
    Ok(round.readings[0].figures)
}

fn of_monitor(monitor: &Monitor, address: PciAddress) -> Option<Opinion> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain([monitor.folder.into()]);
    let mut files = folders.map(|folder| folder.join(monitor.name).with_extension(EXE_EXTENSION));
    // On Windows its own folder would be on the current drive, where any user can make it.
    let mut command = Command::new(files.find(|file| file.is_absolute() && file.is_file())?);
    command.args(monitor.arguments.iter().map(|word| word.replace("{}", &address.to_string())));
    let figures = match transcript_of(command, TIME_LIMIT) {
        Ok(output) => parse(monitor, &output, address).ok_or("it tells nothing of this GPU".into()),
        Err(error) => Err(error.to_string()),
    };
    Some(Opinion::new(monitor.name, figures))
}

fn parse(monitor: &Monitor, output: &str, address: PciAddress) -> Option<Figures> {
    // Warnings come before and after the JSON.
    let mut starts = output.match_indices(['{', '[']).map(|(at, _)| at);
    let whole: Value = starts.find_map(|at| {
        let is_line_start = at == 0 || output[..at].ends_with('\n');
        let mut values = serde_json::Deserializer::from_str(&output[at..]).into_iter();
        if is_line_start { values.next()?.ok() } else { None }
    })?;
    let gpu = match monitor.address_key {
        Some(key) => whole
            .as_object()?
            .values()
            .find(|gpu| gpu[key].as_str().is_some_and(|theirs| theirs.parse() == Ok(address)))?,
        None => &whole,
    };
    let [load, clock, power, memory] =
        monitor.keys.map(|keys| keys.iter().find_map(|key| find(gpu, &format!("/{key}"))));
    let memory = memory.map(|units| units * mebibytes(monitor.memory_unit));
    Some(Figures { load, clock, power, memory })
}

/// The first number that a JSON pointer leads to, from any depth.
fn find(value: &Value, pointer: &str) -> Option<f64> {
    value.pointer(pointer).and_then(number).or_else(|| match value {
        Value::Array(items) => items.iter().find_map(|item| find(item, pointer)),
        Value::Object(members) => members.values().find_map(|member| find(member, pointer)),
        _ => None,
    })
}

/// Reads `42`, `{"value": 42, "unit": "W"}`, `"42.0"` and `"(42Mhz)"`.
fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Object(members) => number(members.get("value")?),
        Value::String(text) => {
            text.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().ok()
        }
        _ => value.as_f64(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(name: &str, output: &str) -> Option<[Option<f64>; 4]> {
        let monitor = cuda::vendors_apis().flat_map(|api| api.monitors).find(|it| it.name == name);
        let figures = parse(monitor.unwrap(), output, "0000:c9:00.0".parse().unwrap())?;
        Some([figures.load, figures.clock, figures.power, figures.memory])
    }

    #[test]
    fn amd_smi_has_a_list_or_an_object_around_it() {
        let list = r#"[{"gpu": 0,
            "usage": {"gfx_activity": {"value": 97, "unit": "%"}, "vcn_activity": ["N/A"]},
            "power": {"socket_power": "N/A"},
            "clock": {"dclk_0": {"clk": {"value": 29, "unit": "MHz"}},
                      "gfx_0": {"clk": {"value": 2482, "unit": "MHz"}}},
            "mem_usage": {"total_vram": {"value": 16368, "unit": "MB"},
                          "used_vram": {"value": 1400, "unit": "MB"}}}]"#;
        for output in [list.into(), format!("[warning] no group\n{{\"gpu_data\": {list}}}\n")] {
            assert_eq!(
                parsed("amd-smi", &output),
                Some([Some(97.0), Some(2482.0), None, Some(1400.0)])
            );
        }
    }

    #[test]
    fn rocm_smi_names_its_cards_in_an_order_of_its_own() {
        let output = r#"WARNING: AMD GPUs visible, but data is inaccessible.

{"card0": {"PCI Bus": "0000:03:00.0", "GPU use (%)": "0"}, "card1": {"sclk clock speed:": "(1700Mhz)", "Average Graphics Package Power (W)": "128.0", "GPU use (%)": "100", "PCI Bus": "0000:C9:00.0", "VRAM Total Used Memory (B)": "2147483648"}}"#;
        assert_eq!(parsed("rocm-smi", output), Some([100.0, 1700.0, 128.0, 2048.0].map(Some)));
        assert_eq!(parsed("rocm-smi", &output.replace("C9", "C8")), None);
        assert_eq!(parsed("rocm-smi", "Driver not initialized"), None);
    }
}
