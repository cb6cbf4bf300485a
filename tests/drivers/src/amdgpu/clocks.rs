//! What writes to the performance level, the level masks and the overdrive table do to the clocks.
//! Files are under pm/swsmu. amdgpu_pm.c turns every refusal here into EINVAL.

use std::io;

use super::fan;
use crate::{Board, FanCurve, Hardware, Kernel, Megahertz, Model, fail, number};

/// The limits that the board's table gives a Radeon's overdrive.
pub const OVERDRIVE_GRAPHICS: Megahertz = Megahertz { min: 500, max: 3000 };
pub const OVERDRIVE_MEMORY: Megahertz = Megahertz { min: 674, max: 1075 };
/// RDNA 3's, which it boosts past.
const GAME_CLOCK: u32 = 2219;
/// smu_v11_0.c, smu_v11_0_set_soft_freq_limited_range, in automatic mode.
const UNLIMITED: Megahertz = Megahertz { min: 0, max: 0xffff };

#[derive(Clone, Copy, Debug, Default)]
pub struct Table {
    pub graphics: Megahertz,
    pub memory: Megahertz,
    pub voltage_offset: i32,
    pub fan_curve: FanCurve,
    /// `FanMode`, which no file shows.
    pub follows_curve: bool,
    pub fan_may_stop: bool,
}

impl Table {
    fn at_boot(board: &Board) -> Self {
        Self {
            graphics: Megahertz::spanning(board.graphics),
            memory: Megahertz::spanning(board.memory_clocks),
            fan_may_stop: true,
            ..Self::default()
        }
    }
}

pub struct Clocks {
    pub level: &'static str,
    /// The soft limits that the firmware was last sent.
    soft: Table,
    /// What has been written to `pp_od_clk_voltage`. On Instinct, 0 is "not given".
    pub edited: Table,
    /// What was last committed. On Instinct, the driver's belief about the soft limits.
    pub committed: Table,
}

fn refuse_if(is_wrong: bool) -> io::Result<()> {
    if is_wrong { fail(libc::EINVAL) } else { Ok(()) }
}

fn is_instinct_with_table(board: &Board) -> bool {
    matches!(board.model, Model::Mi210 | Model::Mi300X)
}

impl Clocks {
    pub fn new(board: &Board) -> Self {
        let boot = Table::at_boot(board);
        Self {
            level: "auto",
            soft: Table { graphics: UNLIMITED, ..boot },
            edited: if is_instinct_with_table(board) { Table::default() } else { boot },
            committed: boot,
        }
    }

    pub fn store(&mut self, gpu: &mut Hardware, name: &str, text: &str) -> io::Result<()> {
        let result = match name {
            "power_dpm_force_performance_level" => self.set_level(gpu, text.trim_end()),
            "pp_od_clk_voltage" => self.edit(gpu, text),
            fan::CURVE | fan::ZERO_RPM => fan::edit(self, name, text),
            _ => self.force_levels(gpu.board, name == "pp_dpm_sclk", text),
        };
        self.enforce(gpu);
        result
    }

    /// Each Radeon's `set_default_od_settings` drops the edits. smu_v13_0_0_ppt.c keeps the curve's
    /// points, but not the mode in which they count.
    pub fn sleep(&mut self, gpu: &mut Hardware) {
        if gpu.board.model.has_overdrive() {
            self.committed.follows_curve = false;
            self.edited = self.committed;
            self.enforce(gpu);
        }
    }

    /// smu_late_init starts from the boot table, and sets the level again.
    pub fn reset(&mut self, gpu: &mut Hardware) {
        let level = self.level;
        *self = Self::new(gpu.board);
        self.set_level(gpu, level).expect("it has been set before");
        self.enforce(gpu);
    }

    /// The firmware keeps a clock within both its soft limits and overdrive's.
    fn enforce(&self, gpu: &mut Hardware) {
        let boot = Table::at_boot(gpu.board);
        let outer = if gpu.board.model.has_overdrive() { self.committed } else { boot };
        let graphics = |clock: u32| clock.clamp(outer.graphics.min, outer.graphics.max);
        // Overdrive moves the highest memory level.
        let memory = |clock: u32| {
            if clock >= boot.memory.max { outer.memory.max } else { clock.max(outer.memory.min) }
        };
        let soft = self.soft;
        let controls = &mut gpu.controls;
        controls.graphics =
            Megahertz { min: graphics(soft.graphics.min), max: graphics(soft.graphics.max) };
        controls.memory = Megahertz {
            min: memory(soft.memory.min.min(soft.memory.max)),
            max: memory(soft.memory.max),
        };
        controls.voltage_offset = outer.voltage_offset;
        controls.fan_curve = outer.follows_curve.then_some(outer.fan_curve);
        controls.fan_may_stop = outer.fan_may_stop;
        controls.is_forced = self.level != "auto";
    }

    /// Each chip's `set_performance_level`. Of the profiling levels only the peak is modelled.
    fn set_level(&mut self, gpu: &Hardware, word: &str) -> io::Result<()> {
        let Some(level) = ["auto", "manual", "low", "high", "profile_peak"]
            .into_iter()
            .find(|&level| level == word)
        else {
            return fail(libc::EINVAL);
        };
        // pm/amdgpu_dpm.c, amdgpu_dpm_force_performance_level: the present level does nothing.
        // Nor does "manual" undo the limits of the level before it.
        if level == self.level || level == "manual" {
            self.level = level;
            return Ok(());
        }
        let (model, boot) = (gpu.board.model, Table::at_boot(gpu.board));
        let limits = |all: Megahertz| match level {
            "low" => Megahertz { max: all.min, ..all },
            "high" | "profile_peak" => Megahertz { min: all.max, ..all },
            _ => all,
        };
        if model == Model::Mi300X {
            // smu_v13_0_6_ppt.c: limits are sent only if the driver believes that they differ,
            // so "auto" does not undo a mask.
            refuse_if(level != "auto")?;
            if self.committed.graphics != boot.graphics {
                self.soft.graphics = boot.graphics;
            }
            self.soft.memory = boot.memory;
            self.committed = boot;
            self.edited.memory.max = 0;
        } else {
            self.soft.graphics = limits(boot.graphics);
            self.soft.memory = limits(boot.memory);
        }
        match model {
            // 6.12's smu_v13_0.c sends the top of the table, which is the game clock.
            Model::Rx7900Xtx if level == "auto" && gpu.kernel == Kernel::V6_12 => {
                self.soft.graphics.max = GAME_CLOCK;
            }
            // smu_v11_0.c leaves the overdrive table as it is.
            Model::Rx6900Xt | Model::Rx7900Xtx if level == "auto" => self.soft.graphics = UNLIMITED,
            // smu_v13_0_4_ppt.c, and smu_v13_0.c.
            Model::Phoenix => self.edited.graphics = self.soft.graphics,
            Model::Mi210 => self.committed.graphics = self.soft.graphics,
            _ => {}
        }
        // smu_v13_0.c, smu_v13_0_reset_custom_level. 6.12 keeps the edits for the next commit.
        if is_instinct_with_table(gpu.board) && gpu.kernel == Kernel::V7_2 && level == "auto" {
            self.edited = Table::default();
        }
        self.level = level;
        Ok(())
    }

    /// amdgpu_smu.c, smu_force_smuclk_levels, and each chip's `force_clk_levels`: the lowest and
    /// the highest index become the soft limits. They count from 0, whatever the labels say.
    fn force_levels(&mut self, board: &Board, is_graphics: bool, text: &str) -> io::Result<()> {
        let indices: Vec<usize> = text.split_whitespace().map(number).collect::<Result<_, _>>()?;
        let mut lowest = indices.iter().copied().min().unwrap_or(0);
        let mut highest = indices.iter().copied().max().unwrap_or(0);
        refuse_if(indices.is_empty() || highest > 31 || self.level != "manual")?;
        let levels = if is_graphics { board.graphics } else { board.memory_clocks };
        match board.model {
            // sienna_cichlid_ppt.c: a fine-grained clock has two levels, and any index above 0 is
            // the higher. It reports success even for a level that does not exist.
            Model::Rx6600 | Model::Rx6900Xt | Model::Rx7900Xtx => {
                if is_graphics {
                    (lowest, highest) = (lowest.min(1), highest.min(1));
                }
                if highest >= levels.len() {
                    // smu_v13_0_0_ppt.c refuses it.
                    return refuse_if(board.model == Model::Rx7900Xtx);
                }
            }
            // smu_v13_0_4_ppt.c takes a mask for neither clock.
            Model::Phoenix => return fail(libc::EINVAL),
            // arcturus_ppt.c, aldebaran_ppt.c, smu_v13_0_6_ppt.c: none for memory.
            _ => refuse_if(!is_graphics || highest >= levels.len())?,
        }
        let range = Megahertz { min: levels[lowest], max: levels[highest] };
        if is_graphics {
            self.soft.graphics = range;
        } else {
            self.soft.memory = range;
        }
        Ok(())
    }

    /// amdgpu_pm.c, amdgpu_set_pp_od_clk_voltage: a command, and its numbers.
    fn edit(&mut self, gpu: &Hardware, text: &str) -> io::Result<()> {
        let mut words = text.split_whitespace();
        let command = words.next().unwrap_or_default();
        let numbers: Vec<i32> = words.map(number).collect::<Result<_, _>>()?;
        if gpu.board.model.has_overdrive() {
            return self.edit_radeon(gpu.board, command, &numbers);
        }
        refuse_if(self.level != "manual")?;
        let boot = Table::at_boot(gpu.board);
        match (command, &numbers[..]) {
            // Each end is checked on one side only. The order of the two is checked at the commit.
            ("s", &[0, clock]) if clock >= boot.graphics.min as i32 => {
                self.edited.graphics.min = clock as u32;
            }
            ("s", &[1, clock]) if (0..=boot.graphics.max as i32).contains(&clock) => {
                self.edited.graphics.max = clock as u32;
            }
            // smu_v13_0_6_ppt.c alone takes a memory clock, and only its maximum.
            ("m", &[1, clock])
                if gpu.board.model == Model::Mi300X
                    && (0..=boot.memory.max as i32).contains(&clock) =>
            {
                self.edited.memory.max = clock as u32;
            }
            // smu_v13_0.c, smu_v13_0_od_edit_dpm_table: on an APU even this needs a commit.
            ("r", []) if gpu.board.model == Model::Phoenix => self.edited = boot,
            ("c", []) if gpu.board.model == Model::Phoenix => {
                refuse_if(self.edited.graphics.min > self.edited.graphics.max)?;
                self.soft.graphics = self.edited.graphics;
            }
            ("r", []) => {
                self.limit_instinct(gpu, boot.graphics, boot.memory.max)?;
                self.edited.memory.max = 0;
                if gpu.kernel == Kernel::V7_2 {
                    self.edited = Table::default();
                }
            }
            ("c", []) => self.commit_instinct(gpu)?,
            ("s", &[end @ (0 | 1), _]) if is_instinct_with_table(gpu.board) => {
                if end == 0 {
                    self.edited.graphics.min = self.committed.graphics.min;
                } else {
                    self.edited.graphics.max = self.committed.graphics.max;
                }
                return fail(libc::EINVAL);
            }
            _ => return fail(libc::EINVAL),
        }
        Ok(())
    }

    /// aldebaran_ppt.c and smu_v13_0_6_ppt.c, `*_usr_edit_dpm_table`.
    fn commit_instinct(&mut self, gpu: &Hardware) -> io::Result<()> {
        let (edited, committed) = (&mut self.edited, self.committed);
        if edited.graphics.min == 0 {
            edited.graphics.min = committed.graphics.min;
        }
        if edited.graphics.max == 0 {
            edited.graphics.max = committed.graphics.max;
        }
        let (graphics, memory) = (edited.graphics, edited.memory.max);
        self.limit_instinct(gpu, graphics, memory)
    }

    /// Their `*_set_soft_freq_limited_range`, for graphics and then, unless it is 0, for memory.
    fn limit_instinct(
        &mut self,
        gpu: &Hardware,
        graphics: Megahertz,
        memory: u32,
    ) -> io::Result<()> {
        let takes_equal_ends = gpu.board.model == Model::Mi300X && gpu.kernel == Kernel::V7_2;
        let check = |min: u32, max: u32| refuse_if(min > max || (min == max && !takes_equal_ends));
        check(graphics.min, graphics.max)?;
        if graphics != self.committed.graphics {
            self.committed.graphics = graphics;
            self.soft.graphics = graphics;
        }
        if memory != 0 && gpu.board.model == Model::Mi300X {
            check(self.committed.memory.min, memory)?;
            self.committed.memory.max = memory;
            // The firmware runs only at its levels.
            let levels = gpu.board.memory_clocks.iter().copied();
            self.soft.memory.max = levels.filter(|&level| level <= memory).max().unwrap_or(memory);
        }
        Ok(())
    }

    /// sienna_cichlid_ppt.c and smu_v13_0_0_ppt.c, `*_od_edit_dpm_table`. It needs no manual level.
    fn edit_radeon(&mut self, board: &Board, command: &str, numbers: &[i32]) -> io::Result<()> {
        match (command, numbers) {
            ("s" | "m", _) => {
                let (range, allowed) = match command {
                    "s" => (&mut self.edited.graphics, OVERDRIVE_GRAPHICS),
                    _ => (&mut self.edited.memory, OVERDRIVE_MEMORY),
                };
                for pair in numbers.chunks(2) {
                    let &[end, clock] = pair else { return fail(libc::EINVAL) };
                    let clock = clock as u32;
                    refuse_if(!(allowed.min..=allowed.max).contains(&clock))?;
                    // Neither end may pass the other, even before the commit.
                    match end {
                        0 if clock <= range.max => range.min = clock,
                        1 if clock >= range.min => range.max = clock,
                        _ => return fail(libc::EINVAL),
                    }
                }
            }
            ("vo", &[millivolts]) => self.edited.voltage_offset = millivolts,
            ("r", _) => {
                self.edited = Table::at_boot(board);
                self.committed = self.edited;
            }
            ("c", _) => self.committed = self.edited,
            _ => return fail(libc::EINVAL),
        }
        Ok(())
    }
}
