//! The fan: hwmon's files up to RDNA 2, and the curve in RDNA 3's overdrive table.

use std::io;

use super::clocks::{Clocks, Table};
use crate::{FanCurve, Hardware, Model, fail, line, number};

pub const CURVE: &str = "gpu_od/fan_ctrl/fan_curve";
pub const ZERO_RPM: &str = "gpu_od/fan_ctrl/fan_zero_rpm_enable";

const FULL_SPEED: u32 = 0;
const MANUAL: u32 = 1;
const AUTOMATIC: u32 = 2;

pub struct Fan {
    /// What `pwm1_enable` says: `user_dpm_profile.fan_mode`.
    pub mode: u32,
}

impl Fan {
    pub fn new() -> Self {
        Self { mode: AUTOMATIC }
    }

    /// smu_v11_0.c, smu_v11_0_set_fan_control_mode: manual mode keeps the duty.
    pub fn set_mode(&mut self, gpu: &mut Hardware, text: &str) -> io::Result<()> {
        let mode = number(text)?;
        let duty = match mode {
            FULL_SPEED => Some(255),
            MANUAL => Some(gpu.fan_duty()),
            AUTOMATIC => None,
            _ => return fail(libc::EINVAL),
        };
        // Assumed, from users' reports: RDNA 3's firmware keeps control.
        if gpu.board.model != Model::Rx7900Xtx {
            (self.mode, gpu.controls.fan) = (mode, duty);
        }
        Ok(())
    }

    /// amdgpu_hwmon_set_pwm1: manual control comes first.
    pub fn set_duty(&self, gpu: &mut Hardware, text: &str) -> io::Result<()> {
        if self.mode != MANUAL {
            return fail(libc::EINVAL);
        }
        gpu.controls.fan = Some(number::<u32>(text)?.min(255));
        Ok(())
    }

    /// amdgpu_smu.c, smu_restore_dpm_user_profile: it takes the fan from the firmware again, then
    /// takes its own success for a failure, and forgets the mode and the speed.
    pub fn sleep(&mut self, gpu: &mut Hardware) {
        gpu.controls.fan = None;
        if self.mode != AUTOMATIC {
            gpu.controls.fan = Some(gpu.fan_duty());
        }
        self.mode = AUTOMATIC;
    }
}

/// smu_v13_0_0_ppt.c, smu_v13_0_0_od_edit_dpm_table. Either file's `r` resets only its own part,
/// but it and `c` commit the whole table.
pub fn edit(clocks: &mut Clocks, name: &str, text: &str) -> io::Result<()> {
    let edited = &mut clocks.edited;
    match (name, text.trim_end()) {
        (_, "c") => {}
        (CURVE, "r") => (edited.fan_curve, edited.follows_curve) = (FanCurve::default(), false),
        (_, "r") => edited.fan_may_stop = true,
        (_, numbers) => return edit_numbers(edited, name, numbers),
    }
    clocks.committed = clocks.edited;
    Ok(())
}

fn edit_numbers(edited: &mut Table, name: &str, text: &str) -> io::Result<()> {
    let numbers: Vec<u32> = text.split_whitespace().map(number).collect::<Result<_, _>>()?;
    match (name, &numbers[..]) {
        (CURVE, &[index @ 0..5, degrees @ 25..=100, speed @ 15..=100]) => {
            edited.fan_curve[index as usize] = (degrees, speed);
            edited.follows_curve = true;
        }
        (ZERO_RPM, &[may_stop @ (0 | 1)]) => edited.fan_may_stop = may_stop == 1,
        _ => return fail(libc::EINVAL),
    }
    Ok(())
}

/// Both files show the edits, committed or not.
pub fn show(edited: &Table, name: &str) -> io::Result<Vec<u8>> {
    if name == ZERO_RPM {
        let may_stop = u8::from(edited.fan_may_stop);
        return line(format!("FAN_ZERO_RPM_ENABLE:\n{may_stop}\nOD_RANGE:\nZERO_RPM_ENABLE: 0 1"));
    }
    let mut text = String::from("OD_FAN_CURVE:\n");
    for (index, (degrees, speed)) in edited.fan_curve.iter().enumerate() {
        text += &format!("{index}: {degrees}C {speed}%\n");
    }
    line(text + "OD_RANGE:\nFAN_CURVE(hotspot temp): 25C 100C\nFAN_CURVE(fan speed): 15% 100%")
}
