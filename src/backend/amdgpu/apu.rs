//! GPUs that are part of a processor. hwmon gives the power of their whole socket, CPU included.

use super::{AmdGpu, metrics};
use crate::{
    gpu::{Fallback, Power, Result},
    machine::remember,
};

impl AmdGpu {
    /// Whether the GPU is part of a Ryzen or an older APU.
    pub(super) fn is_apu(&self) -> bool {
        // The driver gives only APUs a north bridge's voltage. The chips are for a root without hwmon.
        remember(&self.has_north_bridge, || self.hwmon.has("in1_label")) == Ok(true)
            || matches!(
                self.gfx_target(),
                70000 | 80001 | 80100 | 90002 | 90009 | 90012
                    | 100_103 | 100_303 | 100_305..=100_307
                    | 110_003 | 110_500..110_600 | 110_700..110_800
            )
    }

    /// Whether this is an APU whose firmware measures the graphics cores apart from the CPU. It is
    /// settled once, so that a series of readings never jumps between the two meanings.
    pub(super) fn measures_graphics_apart(&self) -> Result<bool> {
        remember(&self.measures_graphics_apart, || {
            Ok(self.is_apu() && self.graphics_power().optional()?.is_some())
        })
    }

    pub(super) fn graphics_power(&self) -> Result<Power> {
        metrics::read(self.dir(), |table| table.graphics_power())
    }
}
