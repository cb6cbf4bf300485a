//! NVIDIA's options that we cannot carry out. A change is accepted with a warning, so that scripts go
//! on. A question is refused with the reason, since an empty answer would mislead.

use super::{Action, words::Words};
use crate::smi::{
    change::{Change, Mode},
    failure::Failure,
};

/// A change that no GPU of ours has.
pub struct LackingChange {
    /// Its spellings, with spaces between.
    pub options: &'static str,
    /// What the warning says is not supported.
    pub action: &'static str,
    takes: Takes,
    /// What the mode is called, and the field that has it.
    mode: Option<(&'static str, &'static str)>,
}

pub enum Takes {
    Nothing,
    Text,
    OptionalText,
    /// Whole numbers, with commas between.
    Numbers,
    /// One of these words, or its place in the list.
    Choice(&'static [&'static str]),
}

/// Some options, with spaces between, and why they cannot be answered.
pub type Refusal = (&'static str, &'static str);

pub const SWITCH: Takes = Takes::Choice(&["DISABLED", "ENABLED"]);
const PERMISSION: Takes = Takes::Choice(&["UNRESTRICTED", "RESTRICTED"]);
const COMPUTE_MODE: Takes =
    Takes::Choice(&["DEFAULT", "EXCLUSIVE_THREAD", "PROHIBITED", "EXCLUSIVE_PROCESS"]);
const DRIVER_MODEL: Takes = Takes::Choice(&["WDDM", "TCC", "MCDM"]);

pub const fn change(options: &'static str, takes: Takes, action: &'static str) -> LackingChange {
    LackingChange { options, action, takes, mode: None }
}

/// Those of a command line without a subcommand.
#[rustfmt::skip]
pub static CHANGES: &[LackingChange] = {
    use Takes::*;
    &[
        change("-pm --persistence-mode", SWITCH, "Setting persistence mode")
            .of_mode("Persistence mode", "persistence_mode"),
        change("-c --compute-mode", COMPUTE_MODE, "Setting compute mode")
            .of_mode("Compute mode", "compute_mode"),
        change("-e --ecc-config", SWITCH, "Setting ECC mode")
            .of_mode("ECC support", "ecc.mode.current"),
        change("-am --accounting-mode", SWITCH, "Setting accounting mode")
            .of_mode("Accounting mode", "accounting.mode"),
        change("-dm --driver-model", DRIVER_MODEL, "Setting the driver model")
            .of_mode("Driver model", "driver_model.current"),
        change("-fdm --force-driver-model", DRIVER_MODEL, "Setting the driver model")
            .of_mode("Driver model", "driver_model.current"),
        change("-mig --multi-instance-gpu", SWITCH, "Setting MIG mode"),
        change("-ac --applications-clocks", Numbers, "Setting applications clocks"),
        change("-rac --reset-applications-clocks", Nothing, "Resetting applications clocks"),
        change("-acp --applications-clocks-permission", PERMISSION,
            "Setting who may change clocks"),
        change("-lmcd --lock-memory-clocks-deferred", Numbers, "Setting deferred memory clocks"),
        change("-rmcd --reset-memory-clocks-deferred", Nothing, "Resetting deferred memory clocks"),
        change("-cc --cuda-clocks", Choice(&["RESTORE_DEFAULT", "OVERRIDE"]),
            "Setting CUDA clocks"),
        change("--auto-boost-default", SWITCH, "Setting auto boost"),
        change("--auto-boost-permission", PERMISSION, "Setting who may change auto boost"),
        change("--set-vf-derate", Numbers, "Derating the graphics clock"),
        change("-gtt --gpu-target-temp", Numbers, "Setting the target temperature"),
        change("-p --reset-ecc-errors", Choice(&["VOLATILE", "AGGREGATE"]), "Resetting ECC errors"),
        change("-caa --clear-accounted-apps", Nothing, "Clearing accounted processes"),
        change("--gom", Choice(&["ALL_ON", "COMPUTE", "LOW_DP"]), "Setting the operation mode"),
        change("-vm --virt-mode", Text, "Setting the virtualization mode"),
        change("-den --dram-encryption", SWITCH, "Setting DRAM encryption"),
        change("--set-hostname", Text, "Setting a hostname"),
        change("-t --toggle-led", Choice(&["GREEN", "AMBER"]), "Setting a unit's LED"),
    ]
};

pub static REFUSALS: &[Refusal] = &[
    ("--debug", "that log is for NVIDIA, and `omnivml capture` makes one for us"),
    // A script that went on would take a hung GPU for a mended one.
    ("-r --gpu-reset", "it resets no GPU, which the driver does by itself when one hangs"),
    ("--get-hostname", "only GPUs in NVIDIA's racks have a hostname"),
    ("-gvfd --get-vf-derate-info", "no other driver derates the graphics clock"),
];

impl LackingChange {
    const fn of_mode(self, name: &'static str, field: &'static str) -> Self {
        Self { mode: Some((name, field)), ..self }
    }

    /// Takes the option's value. A bad one is refused, as it would be on NVIDIA's GPUs.
    pub fn parse(&self, words: &mut Words) -> Result<Action, Failure> {
        let mut mode = None;
        match self.takes {
            Takes::Nothing => {}
            Takes::OptionalText if !words.has_value() => {}
            Takes::Text | Takes::OptionalText => drop(words.value()?),
            Takes::Numbers => words.parsed("whole numbers", |list| {
                let are_numbers = list.split(',').all(|word| word.trim().parse::<i64>().is_ok());
                if are_numbers { Some(()) } else { None }
            })?,
            Takes::Choice(choices) => {
                let wanted = choices[words.choice(choices)?];
                mode = self.mode.map(|(name, field)| Mode { name, field, wanted });
            }
        }
        Ok(Change::Lacking { action: self.action, mode }.into())
    }
}

pub fn find(changes: &'static [LackingChange], option: &str) -> Option<&'static LackingChange> {
    changes.iter().find(|change| is_among(option, change.options))
}

/// What an option that is not answered comes to.
pub fn parse(
    option: &str,
    words: &mut Words,
    changes: &'static [LackingChange],
    refusals: &[Refusal],
) -> Result<Action, Failure> {
    if let Some(change) = find(changes, option) {
        return change.parse(words);
    }
    match refusals.iter().find(|(options, _)| is_among(option, options)) {
        Some((_, reason)) => Err(Failure::unsupported_option(option, reason)),
        None => Err(Failure::unknown_option(option)),
    }
}

fn is_among(option: &str, options: &str) -> bool {
    options.split(' ').any(|known| known == option)
}
