//! The rows for memory errors.

use super::readers::*;
use crate::smi::{live::Live, value::Kind};

/// The CSV fields that count one kind of error in each place, but for those that a report shows.
macro_rules! by_place {
    ($prefix:literal: $($place:literal)*) => {
        group("", "", &[$(csv(concat!("ecc.errors.", $prefix, ".", $place), Count)),*])
    };
}

const BANKS: Kind = ReportUnit(" bank(s)");

#[rustfmt::skip]
pub static ERRORS: &[Field] = &[
    group("DRAM Encryption Mode", "dram_encryption_mode", &[
        line("Current", "current_dram_encryption", ENABLED).csv("dramEncryption.mode.current"),
        line("Pending", "pending_dram_encryption", ENABLED).csv("dramEncryption.mode.pending"),
    ]),
    group("ECC Mode", "ecc_mode", &[
        line("Current", "current_ecc", ENABLED).csv("ecc.mode.current")
            .read(|gpu| of(gpu.ecc_enabled())).help("Whether the memory is protected by ECC."),
        line("Pending", "pending_ecc", ENABLED).csv("ecc.mode.pending")
            .read(|gpu| of(gpu.ecc_enabled())).help("The same as ecc.mode.current."),
    ]).section("ECC"),
    group("ECC Errors", "ecc_errors", &[
        group("Volatile", "volatile", VOLATILE),
        group("Aggregate", "aggregate", AGGREGATE),
        group("Aggregate Uncorrectable SRAM Sources", "aggregate_uncorrectable_sram_sources", &[
            line("SRAM L2", "sram_l2", Count).csv("ecc.errors.uncorrected.aggregate.sram.l2"),
            line("SRAM SM", "sram_sm", Count).csv("ecc.errors.uncorrected.aggregate.sram.sm"),
            line("SRAM Microcontroller", "sram_microcontroller", Count)
                .csv("ecc.errors.uncorrected.aggregate.sram.mcu"),
            line("SRAM PCIE", "sram_pcie", Count).csv("ecc.errors.uncorrected.aggregate.sram.pcie"),
            line("SRAM Other", "sram_other", Count)
                .csv("ecc.errors.uncorrected.aggregate.sram.other"),
        ]).shown(Shown::FromAmpere),
        group("", "", &[
            line("Channel Repair Pending", "channel_repair_pending", YES),
            line("TPC Repair Pending", "tpc_repair_pending", YES),
            line("Unrepairable Memory", "unrepairable_memory", YES),
        ]).shown(Shown::FromAmpere),
    ]).section("ECC"),
    group("Retired Pages", "retired_pages", &[
        group("", "multiple_single_bit_retirement", &[
            line("Single Bit ECC", "retired_count", Count)
                .csv("retired_pages.single_bit_ecc.count retired_pages.sbe")
                .read(|gpu| of(gpu.retired_pages().map(|_| 0)))
                .help("0 where pages are retired: all of them count as double bit errors."),
            list("", "retired_pagelist", Shape::Pages { double_bit: false }),
        ]),
        group("", "double_bit_retirement", &[
            line("Double Bit ECC", "retired_count", Count)
                .csv("retired_pages.double_bit.count retired_pages.dbe")
                .read(|gpu| is(gpu.retired_pages()?.len()))
                .help("How many pages of memory errors have taken out of use."),
            list("", "retired_pagelist", Shape::Pages { double_bit: true }),
        ]),
        line("Pending Page Blacklist", "pending_blacklist", YES).csv("retired_pages.pending")
            .read(any_pending).help("Whether a page is waiting to be taken out of use."),
        line("", "pending_retirement", YES).read(any_pending),
    ]).section("PAGE_RETIREMENT"),
    list("Remapped Rows", "remapped_rows", Shape::OptionalGroup(&[
        line("Correctable Error", "remapped_row_corr", Count)
            .csv("remapped_rows.correctable remapped_rows.sbe"),
        line("", "remapped_row_corr_inactive", Count).csv("remapped_rows.correctable_inactive"),
        line("Uncorrectable Error", "remapped_row_unc", Count)
            .csv("remapped_rows.uncorrectable remapped_rows.dbe"),
        line("", "remapped_row_unc_inactive", Count).csv("remapped_rows.uncorrectable_inactive"),
        line("Pending", "remapped_row_pending", YES).csv("remapped_rows.pending"),
        line("Remapping Failure Occurred", "remapped_row_failure", YES)
            .csv("remapped_rows.failure"),
        group("Bank Remap Availability Histogram", "row_remapper_histogram", &[
            line("Max", "row_remapper_histogram_max", BANKS).csv("remapped_rows.histogram.max"),
            line("High", "row_remapper_histogram_high", BANKS).csv("remapped_rows.histogram.high"),
            line("Partial", "row_remapper_histogram_partial", BANKS)
                .csv("remapped_rows.histogram.partial"),
            line("Low", "row_remapper_histogram_low", BANKS).csv("remapped_rows.histogram.low"),
            line("None", "row_remapper_histogram_none", BANKS).csv("remapped_rows.histogram.none"),
        ]),
    ])).section("ROW_REMAPPER"),
];

#[rustfmt::skip]
const VOLATILE: &[Field] = &[
    line("SRAM Correctable", "sram_correctable", Count).csv("ecc.errors.corrected.volatile.sram")
        .read(|gpu| is(gpu.ecc_errors(EccScope::Sram)?.corrected))
        .help("Errors repaired in the chip's own memories since the driver was loaded."),
    line("SRAM Uncorrectable", "sram_uncorrectable", Count).shown(Shown::BeforeAmpere)
        .csv("ecc.errors.uncorrected.volatile.sram")
        .read(|gpu| is(gpu.ecc_errors(EccScope::Sram)?.uncorrected))
        .help("Errors not repaired in the chip's own memories since the driver was loaded."),
    line("SRAM Uncorrectable Parity", "sram_uncorrectable_parity", Count).shown(Shown::FromAmpere)
        .csv("ecc.errors.uncorrected.volatile.sram.parity"),
    line("SRAM Uncorrectable SEC-DED", "sram_uncorrectable_secded", Count).shown(Shown::FromAmpere)
        .csv("ecc.errors.uncorrected.volatile.sram.secded"),
    line("DRAM Correctable", "dram_correctable", Count).csv("ecc.errors.corrected.volatile.dram")
        .read(|gpu| is(gpu.ecc_errors(EccScope::Dram)?.corrected))
        .help("Errors repaired in the GPU's memory since the driver was loaded."),
    line("DRAM Uncorrectable", "dram_uncorrectable", Count)
        .csv("ecc.errors.uncorrected.volatile.dram")
        .read(|gpu| is(gpu.ecc_errors(EccScope::Dram)?.uncorrected))
        .help("Errors not repaired in the GPU's memory since the driver was loaded."),
    csv("ecc.errors.corrected.volatile.device_memory", Count)
        .read(|gpu| is(gpu.ecc_errors(EccScope::Dram)?.corrected))
        .help("The same as ecc.errors.corrected.volatile.dram."),
    csv("ecc.errors.uncorrected.volatile.device_memory", Count)
        .read(|gpu| is(gpu.ecc_errors(EccScope::Dram)?.uncorrected))
        .help("The same as ecc.errors.uncorrected.volatile.dram."),
    csv("ecc.errors.corrected.volatile.total", Count)
        .read(|gpu| is(gpu.ecc_errors(EccScope::Total)?.corrected))
        .help("Errors repaired anywhere since the driver was loaded."),
    csv("ecc.errors.uncorrected.volatile.total", Count)
        .read(|gpu| is(gpu.ecc_errors(EccScope::Total)?.uncorrected))
        .help("Errors not repaired anywhere since the driver was loaded."),
    by_place!("corrected.volatile": "register_file" "l1_cache" "l2_cache" "texture_memory" "cbu"),
    by_place!("uncorrected.volatile": "register_file" "l1_cache" "l2_cache" "texture_memory" "cbu"),
];

#[rustfmt::skip]
const AGGREGATE: &[Field] = &[
    line("SRAM Correctable", "sram_correctable", Count).csv("ecc.errors.corrected.aggregate.sram"),
    line("SRAM Uncorrectable", "sram_uncorrectable", Count).shown(Shown::BeforeAmpere)
        .csv("ecc.errors.uncorrected.aggregate.sram"),
    line("SRAM Uncorrectable Parity", "sram_uncorrectable_parity", Count).shown(Shown::FromAmpere)
        .csv("ecc.errors.uncorrected.aggregate.sram.parity"),
    line("SRAM Uncorrectable SEC-DED", "sram_uncorrectable_secded", Count).shown(Shown::FromAmpere)
        .csv("ecc.errors.uncorrected.aggregate.sram.secded"),
    line("DRAM Correctable", "dram_correctable", Count).csv("ecc.errors.corrected.aggregate.dram"),
    line("DRAM Uncorrectable", "dram_uncorrectable", Count)
        .csv("ecc.errors.uncorrected.aggregate.dram"),
    line("SRAM Threshold Exceeded", "sram_threshold_exceeded", YES).shown(Shown::FromAmpere)
        .csv("ecc.errors.uncorrected.aggregate.sram.thresholdExceeded"),
    by_place!("corrected.aggregate":
        "device_memory" "register_file" "l1_cache" "l2_cache" "texture_memory" "cbu" "total"),
    by_place!("uncorrected.aggregate":
        "device_memory" "register_file" "l1_cache" "l2_cache" "texture_memory" "cbu" "total"),
];

fn any_pending(gpu: &Live) -> Answer {
    is(gpu.retired_pages()?.iter().any(|page| page.pending))
}
