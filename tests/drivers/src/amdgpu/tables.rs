//! The text of `pp_dpm_sclk`, `pp_dpm_mclk` and `pp_od_clk_voltage`: each chip's `emit_clk_levels`
//! or `print_clk_levels`, under pm/swsmu.

use super::clocks::{Clocks, OVERDRIVE_GRAPHICS, OVERDRIVE_MEMORY, Table};
use crate::{Hardware, Kernel, Megahertz, Model};

/// Rows labelled from `first`, with a star on each level that `is_current`.
fn rows(first: usize, levels: &[u32], is_current: impl Fn(u32) -> bool) -> String {
    let mut text = String::new();
    for (index, &level) in levels.iter().enumerate() {
        let star = if is_current(level) { "*" } else { "" };
        text += &format!("{}: {level}Mhz {star}\n", first + index);
    }
    text
}

/// 7.2, smu_cmn.c, smu_cmn_print_dpm_clk_levels. The deep-sleep row shifts the other rows' labels.
fn common(levels: &[u32], is_fine_grained: bool, now: u32) -> String {
    let is_near = |level: u32| level.abs_diff(now) <= 25;
    let Megahertz { min, max } = Megahertz::spanning(levels);
    if now < min / 2 {
        format!("S: {now}Mhz *\n") + &rows(1, levels, |_| false)
    } else if is_fine_grained && !is_near(min) && !is_near(max) {
        rows(0, &[min, now, max], |level| level == now)
    } else {
        rows(0, levels, is_near)
    }
}

pub fn graphics(gpu: &Hardware, clocks: &Clocks) -> String {
    let (levels, now) = (gpu.board.graphics, gpu.graphics_clock());
    let is_now = |level: u32| level == now;
    let around = |Megahertz { min, max }| {
        if now == min || now == max { vec![min, max] } else { vec![min, now, max] }
    };
    match (gpu.board.model, gpu.kernel) {
        // smu_v13_0_4_ppt.c: always three rows, whose ends follow the edits.
        (Model::Phoenix, _) => {
            let Megahertz { min, max } = clocks.edited.graphics;
            let middle = if now == min || now == max { 1100 } else { now };
            rows(0, &[min, middle, max], is_now)
        }
        (_, Kernel::V7_2) => common(levels, gpu.board.is_fine_grained, now),
        // arcturus_ppt.c.
        (Model::Mi100, _) => rows(0, levels, is_now),
        // aldebaran_ppt.c shows the committed limits, not the levels that a mask selects.
        (Model::Mi210, _) => rows(0, &around(clocks.committed.graphics), is_now),
        // smu_v13_0_6_ppt.c, smu_v13_0_6_print_clk_levels, does too. Its labels do not shift.
        (Model::Mi300X, _) if now < 140 => {
            let Megahertz { min, max } = clocks.committed.graphics;
            format!("S: {now}Mhz *\n") + &rows(0, &[min, max], |_| false)
        }
        (Model::Mi300X, _) => {
            let Megahertz { min, max } = clocks.committed.graphics;
            let is_near = |level: u32| level.abs_diff(now) <= 25;
            if is_near(min) || is_near(max) {
                rows(0, &[min, max], is_near)
            } else {
                rows(0, &[min, now, max], is_now)
            }
        }
        // sienna_cichlid_ppt.c: any other clock is a middle row, even one below the first.
        _ => rows(0, &around(Megahertz::spanning(levels)), is_now),
    }
}

pub fn memory(gpu: &Hardware) -> String {
    let (levels, now) = (gpu.board.memory_clocks, gpu.memory_clock());
    match gpu.kernel {
        Kernel::V6_12 => rows(0, levels, |level| level == now),
        Kernel::V7_2 => common(levels, false, now),
    }
}

pub fn overdrive(gpu: &Hardware, clocks: &Clocks) -> String {
    let range = |name: &str, Megahertz { min, max }| format!("{name}: {min:7}Mhz {max:10}Mhz\n");
    // Radeons and the APU show the edits, committed or not. Instinct shows what is committed.
    let Table { graphics, memory, voltage_offset, .. } = match gpu.board.model {
        Model::Mi210 | Model::Mi300X => clocks.committed,
        _ => clocks.edited,
    };
    let graphics_rows = format!("OD_SCLK:\n0: {}Mhz\n1: {}Mhz\n", graphics.min, graphics.max);
    match gpu.board.model {
        Model::Phoenix => {
            let allowed = range("SCLK", Megahertz::spanning(gpu.board.graphics));
            let Megahertz { min, max } = graphics;
            format!("OD_SCLK:\n0: {min:10}Mhz\n1: {max:10}Mhz\nOD_RANGE:\n{allowed}")
        }
        Model::Rx6900Xt | Model::Rx7900Xtx => {
            let memory_rows = format!("OD_MCLK:\n0: {}Mhz\n1: {}MHz\n", memory.min, memory.max);
            let offset = format!("OD_VDDGFX_OFFSET:\n{voltage_offset}mV\n");
            let allowed = format!(
                "OD_RANGE:\n{}{}",
                range("SCLK", OVERDRIVE_GRAPHICS),
                range("MCLK", OVERDRIVE_MEMORY)
            );
            // amdgpu_pm.c, amdgpu_get_pp_od_clk_voltage.
            match gpu.kernel {
                Kernel::V6_12 => [graphics_rows, memory_rows, offset, allowed].concat(),
                Kernel::V7_2 => [graphics_rows, memory_rows, allowed, offset].concat(),
            }
        }
        _ => format!("{graphics_rows}OD_MCLK:\n0: {}Mhz\n1: {}Mhz\n", memory.min, memory.max),
    }
}
