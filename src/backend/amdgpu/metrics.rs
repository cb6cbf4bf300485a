//! `gpu_metrics`, and a partition's `xcp_metrics`: binary tables whose layout depends on the chip,
//! the kernel and the firmware.
//!
//! The offsets follow from the structures in the kernel's `kgd_pp_interface.h`.

use crate::{
    gpu::{Celsius, Energy, Error, Frequency, PcieLink, Percent, Power, Result},
    machine::Dir,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Edge,
    Hotspot,
    MemoryTemperature,
    GraphicsBusy,
    MemoryBusy,
    VideoBusy,
    /// The load of each compute die (XCC) of an MI300.
    DieBusy,
    /// The clock of each compute die.
    DieClock,
    /// How many compute partitions the package has.
    Partitions,
    Power,
    /// An APU's whole socket, and its graphics cores alone, in milliwatts.
    ApuPower,
    GraphicsPower,
    Energy,
    LinkWidth,
    LinkSpeed,
    LinkReplays,
    /// The lanes of one XGMI link, and their rate in Gb/s.
    XgmiWidth,
    XgmiSpeed,
    /// The chip-independent throttling bits.
    ThrottleBits,
    /// Counters of the time spent throttled, which newer chips have in place of the bits.
    ProchotTime,
    PowerLimitTime,
    ThermalLimitTime,
}

/// Where a field lies: `count` values of `size` bytes each.
#[derive(Clone, Copy)]
struct Place {
    offset: usize,
    size: usize,
    count: usize,
}

/// One of an MI300's compute partitions.
#[derive(Clone, Copy, Debug)]
pub struct Partition {
    pub index: u8,
    /// How many compute dies each partition has, if KFD says.
    pub dies: Option<u8>,
}

/// Whose figures a table is read for.
#[derive(Clone, Copy)]
enum View {
    Package,
    /// One partition's share of `gpu_metrics`.
    Partition(Partition),
    /// `xcp_metrics`, which holds only one partition's.
    PartitionFile,
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    bytes: &'a [u8],
    version: (u8, u8),
    view: View,
}

pub fn read<T>(dir: &Dir, take: impl FnOnce(Table) -> Result<T>) -> Result<T> {
    dir.bytes("gpu_metrics", |bytes| take(Table::new(bytes)?))
}

/// Reads the table in the folder of a partition's own DRM device.
pub fn read_xcp<T>(dir: &Dir, take: impl FnOnce(Table) -> Result<T>) -> Result<T> {
    dir.bytes("xcp/xcp_metrics", |bytes| take(Table::of_xcp(bytes)?))
}

/// `None` if the version lacks the field or is not known.
fn fixed_place(version: (u8, u8), field: Field) -> Option<Place> {
    use Field::*;
    // For the fields that move in each of versions 1.4 to 1.8.
    let by_minor = |offsets: [usize; 5]| offsets[usize::from(version.1 - 4)];
    let (offset, size, count) = match (version, field) {
        ((1, 0), Edge) => (16, 2, 1),
        ((1, 0), Hotspot) => (18, 2, 1),
        ((1, 0), MemoryTemperature) => (20, 2, 1),
        ((1, 0), GraphicsBusy) => (28, 2, 1),
        ((1, 0), MemoryBusy) => (30, 2, 1),
        ((1, 0), VideoBusy) => (32, 2, 1),
        ((1, 0), Power) => (34, 2, 1),
        ((1, 0), LinkWidth) => (74, 1, 1),
        ((1, 0), LinkSpeed) => (75, 1, 1),

        ((1, 1..=3), Edge) => (4, 2, 1),
        ((1, 1..=3), Hotspot) => (6, 2, 1),
        ((1, 1..=3), MemoryTemperature) => (8, 2, 1),
        ((1, 1..=3), GraphicsBusy) => (16, 2, 1),
        ((1, 1..=3), MemoryBusy) => (18, 2, 1),
        ((1, 1..=3), VideoBusy) => (20, 2, 1),
        ((1, 1..=3), Power) => (22, 2, 1),
        ((1, 1..=3), LinkWidth) => (74, 2, 1),
        ((1, 1..=3), LinkSpeed) => (76, 2, 1),
        ((1, 3), ThrottleBits) => (112, 8, 1),

        ((1, 4..=8), Hotspot) => (4, 2, 1),
        ((1, 4..=8), MemoryTemperature) => (6, 2, 1),
        ((1, 4..=8), Power) => (10, 2, 1),
        ((1, 4..=8), GraphicsBusy) => (12, 2, 1),
        ((1, 4..=8), MemoryBusy) => (14, 2, 1),
        ((1, 4..=5), VideoBusy) => (16, 2, 4),
        ((1, 1..=4 | 7..=8), Energy) => (24, 8, 1),
        ((1, 5), Energy) => (88, 8, 1),
        ((1, 6), Energy) => (16, 8, 1),
        ((1, 4..=8), LinkWidth) => (by_minor([48, 112, 60, 68, 68]), 2, 1),
        ((1, 4..=8), LinkSpeed) => (by_minor([50, 114, 62, 70, 70]), 2, 1),
        ((1, 4..=8), XgmiWidth) => (by_minor([52, 116, 64, 72, 72]), 2, 1),
        ((1, 4..=8), XgmiSpeed) => (by_minor([54, 118, 66, 74, 74]), 2, 1),
        ((1, 4..=8), LinkReplays) => (by_minor([88, 152, 104, 112, 112]), 8, 1),
        ((1, 4..=8), DieClock) => (by_minor([240, 312, 264, 296, 296]), 2, 8),
        ((1, 6), Partitions) => (306, 2, 1),
        ((1, 7..=8), Partitions) => (338, 2, 1),
        ((1, 6), ProchotTime) => (36, 4, 1),
        ((1, 6), PowerLimitTime) => (40, 4, 1),
        ((1, 6), ThermalLimitTime) => (44, 4, 3),
        ((1, 7..=8), ProchotTime) => (44, 4, 1),
        ((1, 7..=8), PowerLimitTime) => (48, 4, 1),
        ((1, 7..=8), ThermalLimitTime) => (52, 4, 3),
        // In the first partition's record; a GPU that is not split has no other partition.
        ((1, 6), DieBusy) => (312, 4, 8),
        ((1, 7..=8), DieBusy) => (344, 4, 8),
        ((1, 6), VideoBusy) => (408, 2, 4),
        ((1, 7), VideoBusy) => (440, 2, 4),
        ((1, 8), VideoBusy) => (456, 2, 4),

        // On APUs the units of load and power change with the firmware, so hwmon gives those.
        ((2, 0), Edge) => (16, 2, 1),
        ((2, 0), VideoBusy) => (42, 2, 1),
        ((2, 1..=4) | (3, 0), Edge) => (4, 2, 1),
        ((2, 1..=4), VideoBusy) => (30, 2, 1),
        ((2, 2..=4), ThrottleBits) => (120, 8, 1),
        ((3, 0), VideoBusy) => (44, 2, 1),
        ((3, 0), ProchotTime) => (228, 4, 1),
        ((3, 0), PowerLimitTime) => (232, 4, 3),
        // Before these two comes the CPU cores' counter.
        ((3, 0), ThermalLimitTime) => (248, 4, 2),
        // Only Van Gogh and Cyan Skillfish fill in these versions' graphics power. That of version
        // 2.1 is the rail which also feeds the CPU.
        ((2, 2..=4), ApuPower) => (40, 2, 1),
        ((2, 2..=4), GraphicsPower) => (46, 2, 1),
        ((3, 0), ApuPower) => (112, 4, 1),
        ((3, 0), GraphicsPower) => (124, 4, 1),
        _ => return None,
    };
    Some(Place { offset, size, count })
}

/// The size of a partition's record, in the versions that have one for each.
fn record_size(version: (u8, u8)) -> Option<usize> {
    match version {
        (1, 6) => Some(168),
        (1, 7) => Some(232),
        (1, 8) => Some(440),
        _ => None,
    }
}

/// Where a field lies in version 1.0 of `xcp_metrics`.
fn xcp_place(field: Field) -> Option<Place> {
    let (offset, size, count) = match field {
        Field::DieClock => (4, 2, 8),
        Field::DieBusy => (48, 4, 8),
        Field::VideoBusy => (160, 2, 4),
        _ => return None,
    };
    Some(Place { offset, size, count })
}

/// The ids of a field in the tables that describe themselves.
fn attribute_ids(field: Field) -> &'static [u64] {
    match field {
        Field::Hotspot => &[0],
        Field::MemoryTemperature => &[1],
        Field::Power => &[3],
        Field::GraphicsBusy => &[4],
        Field::MemoryBusy => &[5],
        Field::Energy => &[7],
        Field::ProchotTime => &[10],
        Field::PowerLimitTime => &[11],
        Field::ThermalLimitTime => &[12, 13, 14],
        Field::LinkWidth => &[16],
        Field::LinkSpeed => &[17],
        Field::XgmiWidth => &[18],
        Field::XgmiSpeed => &[19],
        Field::LinkReplays => &[25],
        Field::DieClock => &[33],
        Field::Partitions => &[38],
        Field::DieBusy => &[40],
        Field::VideoBusy => &[42],
        Field::Edge | Field::ApuPower | Field::GraphicsPower | Field::ThrottleBits => &[],
    }
}

impl<'a> Table<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let &[low, high, major, minor] = bytes.first_chunk().ok_or(Error::NotSupported)?;
        let size = usize::from(u16::from_le_bytes([low, high])).min(bytes.len());
        Ok(Self { bytes: &bytes[..size], version: (major, minor), view: View::Package })
    }

    pub fn of_xcp(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self { view: View::PartitionFile, ..Self::new(bytes)? })
    }

    /// The same table, with only the figures that are one partition's own.
    pub fn partition(self, partition: Partition) -> Self {
        Self { view: View::Partition(partition), ..self }
    }

    fn integer(&self, offset: usize, size: usize) -> Option<u64> {
        let mut value = [0; 8];
        value[..size].copy_from_slice(self.bytes.get(offset..offset + size)?);
        Some(u64::from_le_bytes(value))
    }

    /// Version 1.9, and 1.1 of `xcp_metrics`, is a count, then for each attribute a tag and its
    /// values, unaligned.
    fn attributes(self) -> impl Iterator<Item = (u64, Place)> {
        let described = if matches!(self.view, View::PartitionFile) { (1, 1) } else { (1, 9) };
        let count = if self.version == described { self.integer(4, 4).unwrap_or(0) } else { 0 };
        let mut next = 8;
        (0..count).map_while(move |_| {
            let tag = self.integer(next, 8)?;
            let size = *[1, 1, 2, 2, 4, 4, 8, 8].get((tag >> 20 & 0xf) as usize)?;
            let place = Place { offset: next + 8, size, count: (tag & 0x3ff) as usize };
            next = place.offset + size * place.count;
            Some((tag >> 10 & 0x3ff, place))
        })
    }

    /// The part of a field that belongs to a partition, if the table tells partitions apart in it.
    fn share(self, partition: Partition, field: Field, place: Place) -> Option<Place> {
        let index = usize::from(partition.index);
        match (field, record_size(self.version)) {
            (Field::DieBusy | Field::VideoBusy, Some(record)) => {
                Some(Place { offset: place.offset + index * record, ..place })
            }
            // One list has all dies, and partitions take them in order.
            (Field::DieBusy | Field::DieClock, _) => {
                let count = usize::from(partition.dies?);
                let offset = place.offset + index * count * place.size;
                if (index + 1) * count > place.count {
                    return None;
                }
                Some(Place { offset, count, ..place })
            }
            _ => None,
        }
    }

    /// A field's values, without those of all ones, which mean "not provided".
    fn values(self, field: Field) -> impl Iterator<Item = u64> {
        let fixed = match self.view {
            View::PartitionFile if self.version == (1, 0) => xcp_place(field),
            View::PartitionFile => None,
            View::Package | View::Partition(_) => fixed_place(self.version, field),
        };
        let described = self.attributes().filter(move |(id, _)| attribute_ids(field).contains(id));
        let places = fixed.into_iter().chain(described.map(|(_, place)| place));
        let places = places.filter_map(move |place| match self.view {
            View::Partition(partition) => self.share(partition, field, place),
            View::Package | View::PartitionFile => Some(place),
        });
        places.flat_map(move |Place { offset, size, count }| {
            let values =
                (0..count).filter_map(move |index| self.integer(offset + index * size, size));
            values.filter(move |&value| value != u64::MAX >> (64 - 8 * size))
        })
    }

    /// A field's value, or the sum of its values.
    pub fn get(self, field: Field) -> Result<u64> {
        self.values(field).reduce(u64::saturating_add).ok_or(Error::NotSupported)
    }

    pub fn temperature(self, field: Field) -> Result<Celsius> {
        let millidegrees_per_unit = if self.version.0 == 1 { 1000 } else { 10 };
        let value = i64::from(u16::try_from(self.get(field)?).map_err(|_| Error::NotSupported)?);
        // Firmware that has no such sensor may also leave it at 0.
        if value == 0 {
            Err(Error::NotSupported)
        } else {
            Celsius::from_millidegrees(value * millidegrees_per_unit)
        }
    }

    /// An engine's load, or the mean of its instances'.
    pub fn busy(self, field: Field) -> Result<Percent> {
        let highest = self.values(field).max().ok_or(Error::NotSupported)?;
        // In version 2 it may be percent or hundredths of one, so only idleness is certain.
        if self.version.0 == 2 && highest > 0 {
            return Err(Error::NotSupported);
        }
        Percent::new(highest)?;
        Percent::of(self.get(field)?, self.values(field).count() as u64 * 100)
    }

    /// The clock of the fastest compute die.
    pub fn die_clock(self) -> Result<Frequency> {
        Frequency::from_megahertz(self.values(Field::DieClock).max().ok_or(Error::NotSupported)?)
    }

    /// What one XGMI link carries in each direction, in MB/s.
    pub fn xgmi_speed(self) -> Result<u32> {
        match (self.get(Field::XgmiWidth)?, self.get(Field::XgmiSpeed)?) {
            (lanes @ 1..=32, gigabits @ 1..=256) => Ok((lanes * gigabits * 1000 / 8) as u32),
            _ => Err(Error::NotSupported),
        }
    }

    pub fn power(self) -> Result<Power> {
        Power::from_milliwatts(self.get(Field::Power)?.saturating_mul(1000))
    }

    /// What an APU's graphics cores draw, if its socket's figure bears that out.
    pub fn graphics_power(self) -> Result<Power> {
        let (graphics, socket) = (self.get(Field::GraphicsPower)?, self.get(Field::ApuPower)?);
        // A socket below 0.3 W was given in watts. The two figures are not averaged alike.
        if !(300..=400_000).contains(&socket) || graphics > socket + socket / 4 {
            return Err(Error::NotSupported);
        }
        Power::from_milliwatts(graphics)
    }

    /// How many compute dies the package has. The driver fills in a clock for each.
    pub fn die_count(self) -> usize {
        self.values(Field::DieClock).count()
    }

    pub fn energy(self) -> Result<Energy> {
        // One count is 2^-16 J. A counter that stands at 0 is not being kept.
        match u64::try_from((u128::from(self.get(Field::Energy)?) * 1_000_000) >> 16) {
            Ok(microjoules @ 1..) => Ok(Energy::from_microjoules(microjoules)),
            _ => Err(Error::NotSupported),
        }
    }

    pub fn link(self) -> Result<PcieLink> {
        PcieLink::from_rate(
            self.get(Field::LinkSpeed)?.saturating_mul(100),
            self.get(Field::LinkWidth)?,
        )
    }
}
