//! Which Jetson this is: its chip, its module and its JetPack.

use crate::{
    gpu::{Error, Result, Version},
    machine::Dir,
    util::text,
};

pub struct Chip {
    /// What the device tree may call the system on a chip, or its GPU, after `nvidia,`.
    aliases: &'static [&'static str],
    name: &'static str,
    pub capability: Version,
    /// The CUDA of the last JetPack for a chip that gets no newer one.
    pub final_cuda: Option<Version>,
    /// About twice what the largest module with this chip draws.
    pub most_watts: u32,
}

/// The devfreq entry of a Thor's shader cores.
pub const THOR_CLOCK: &str = "gpu-gpc-0";

/// The chips' names and capabilities are checked against jetson-stats 7.2, and the GPUs' names against
/// that and `nvgpu`'s source. Unchecked: `tegra210b01`, and the watts.
const CHIPS: [Chip; 5] = [
    Chip {
        aliases: &["tegra210", "tegra210b01", "tegra210-gm20b", "gm20b"],
        name: "NVIDIA Tegra X1",
        capability: Version::new(5, 3),
        final_cuda: Some(Version::new(10, 2)),
        most_watts: 30,
    },
    Chip {
        aliases: &["tegra186", "tegra186-gp10b", "gp10b"],
        name: "NVIDIA Tegra X2",
        capability: Version::new(6, 2),
        final_cuda: Some(Version::new(10, 2)),
        most_watts: 40,
    },
    Chip {
        aliases: &["tegra194", "gv11b"],
        name: "NVIDIA Xavier",
        capability: Version::new(7, 2),
        final_cuda: Some(Version::new(11, 4)),
        most_watts: 80,
    },
    Chip {
        aliases: &["tegra234", "tegra23x", "ga10b"],
        name: "NVIDIA Orin",
        capability: Version::new(8, 7),
        final_cuda: None,
        most_watts: 150,
    },
    Chip {
        aliases: &["tegra264", "tegra26x", THOR_CLOCK],
        name: "NVIDIA Thor",
        capability: Version::new(11, 0),
        final_cuda: None,
        most_watts: 260,
    },
];

/// Modules by part number. The tree's `model` is the carrier board's, which its maker words freely.
/// Checked against jetson-stats 7.2, but for `p2972`, the AGX Xavier's developer kit.
const MODULES: [(&str, &str); 13] = [
    ("p2180", "TX1"),
    ("p3448", "Nano"),
    ("p3310", "TX2"),
    ("p3489", "TX2"),
    ("p3636", "TX2 NX"),
    ("p2888", "AGX Xavier"),
    ("p2972", "AGX Xavier"),
    ("p3668", "Xavier NX"),
    ("p3701", "AGX Orin"),
    ("p3767-0000", "Orin NX"),
    ("p3767-0001", "Orin NX"),
    ("p3767", "Orin Nano"),
    ("p3834", "AGX Thor"),
];

/// The first release of Jetson Linux that came with each CUDA. Checked against the history of
/// meta-tegra, which has 28.1, 28.2, 32.1, 32.4, 35.2, 36.2, 36.4, 38.2 and 39.2. That the previews
/// before those (31, 34, 36.0, 38.0, 39.0) had the same CUDA is unchecked.
const RELEASES: [(Version, Version); 9] = [
    (Version::new(28, 1), Version::new(8, 0)),
    (Version::new(28, 2), Version::new(9, 0)),
    (Version::new(31, 0), Version::new(10, 0)),
    (Version::new(32, 4), Version::new(10, 2)),
    (Version::new(34, 0), Version::new(11, 4)),
    (Version::new(36, 0), Version::new(12, 2)),
    (Version::new(36, 4), Version::new(12, 6)),
    (Version::new(38, 0), Version::new(13, 0)),
    (Version::new(39, 0), Version::new(13, 2)),
];

/// A property of the device tree's root as its list of strings. Containers hide the tree.
pub fn property(root: &Dir, name: &str) -> Result<Vec<String>> {
    let strings = |bytes: &[u8]| {
        let strings = bytes.split(|&byte| byte == 0);
        strings.filter_map(|string| text::clean(string).ok()).collect()
    };
    for tree in ["sys/firmware/devicetree/base", "proc/device-tree"] {
        if let Some(strings) = root.join(tree).read_if_present(name, strings)? {
            return Ok(strings);
        }
    }
    Ok(Vec::new())
}

/// The chip's number in its fuses, which containers do not hide. Each JetPack has moved the file.
pub fn fuse_id(root: &Dir) -> Result<Option<String>> {
    const FILES: [&str; 4] = [
        "sys/module/tegra_fuse/parameters/tegra_chip_uid",
        "sys/module/fuse_burn/parameters/tegra_chip_uid",
        "sys/devices/platform/efuse-burn/ecid",
        "sys/devices/platform/tegra-fuse/ecid",
    ];
    for file in FILES {
        let id = root.parse_if_present(file, |id| Ok(id.to_owned()))?;
        // Zeros are no id.
        if id.as_ref().is_some_and(|id| id.contains(|digit| !matches!(digit, '0' | 'x'))) {
            return Ok(id);
        }
    }
    Ok(None)
}

impl Chip {
    /// The chip that a `compatible` string or a device's name (`17000000.gv11b`) stands for.
    pub fn called(name: &str) -> Option<&'static Self> {
        let name = name.strip_prefix("nvidia,").or_else(|| name.rsplit('.').next())?;
        CHIPS.iter().find(|chip| chip.aliases.contains(&name))
    }

    /// The module's name where the board's `compatible` list has its part number, else the chip's.
    pub fn product(&self, compatible: &[String]) -> String {
        let is_listed = |part: &str| {
            let boards = compatible.iter().filter_map(|entry| entry.strip_prefix("nvidia,"));
            boards.flat_map(|boards| boards.split('+')).any(|board| board.starts_with(part))
        };
        match MODULES.iter().find(|(part, _)| is_listed(part)) {
            Some((_, module)) => format!("NVIDIA Jetson {module}"),
            None => self.name.to_owned(),
        }
    }
}

/// The CUDA of the installed JetPack.
pub fn cuda_version(root: &Dir) -> Result<Option<Version>> {
    Ok(root.parse_if_present("etc/nv_tegra_release", release)?.and_then(cuda_of))
}

pub fn cuda_of(release: Version) -> Option<Version> {
    RELEASES.iter().rfind(|(first, _)| *first <= release).map(|row| row.1)
}

/// Reads `# R36 (release), REVISION: 4.3, GCID: ...` as 36.4.
pub fn release(file: &str) -> Result<Version> {
    let number_after = |marker| {
        let (_, rest) = file.lines().next()?.split_once(marker)?;
        rest.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    };
    let parts = number_after("# R").zip(number_after("REVISION:"));
    parts.map(|(major, minor)| Version::new(major, minor)).ok_or(Error::NotSupported)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_jetpack_has_its_cuda() {
        for (line, expected) in [
            ("# R32 (release), REVISION: 3.1, GCID: 1, BOARD: t210ref", Some("10.0")),
            ("# R32 (release), REVISION: 7.6, GCID: 1, BOARD: t210ref", Some("10.2")),
            ("# R35 (release), REVISION: 4.1,", Some("11.4")),
            ("# R36 (release), REVISION: 3.0,", Some("12.2")),
            ("# R36 (release), REVISION: 4.7,\n# KERNEL_VARIANT: oot", Some("12.6")),
            ("# R38 (release), REVISION: 2.0,", Some("13.0")),
            ("# R21 (release), REVISION: 5.0,", None),
            ("# R (release), REVISION: 4.0,", None),
        ] {
            let cuda = release(line).ok().and_then(cuda_of).map(|cuda| cuda.to_string());
            assert_eq!(cuda.as_deref(), expected, "{line}");
        }
    }

    #[test]
    fn other_makers_gpus_are_no_chip_of_ours() {
        for name in ["fb000000.gpu", "arm,mali-bifrost", "nvidia,tegra124", "gpu", ""] {
            assert!(Chip::called(name).is_none(), "{name}");
        }
    }

    proptest! {
        #[test]
        fn a_release_is_read_whatever_follows(major in 0..99, minor in 0..99, rest in "[.,].*") {
            let line = format!("# R{major} (release), REVISION: {minor}{rest}");
            prop_assert_eq!(release(&line), Ok(Version::new(major, minor)));
        }

        #[test]
        fn a_line_without_a_revision_is_no_release(line in "(# R[0-9]{0,30})?[^:]*") {
            prop_assert!(release(&line).is_err());
        }
    }
}
