//! The layouts of the replies, from Microsoft's `d3dkmthk.h` and AMD's `adl_structures.h`. A reply
//! may be short, or all zeros.

use super::query::{COUNTER_ROW, Luid};
use crate::{
    backend::amd::visibility::c_int,
    gpu::{Error, PciAddress, PciInfo, Result},
};

/// No adapter has more segments or nodes than this.
const MOST_PARTS: u32 = 64;
pub const ADAPTER_ROW: usize = 20;

pub fn bytes_at<const N: usize>(reply: &[u8], offset: usize) -> Result<[u8; N]> {
    reply.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or(Error::NotSupported)
}

pub fn u32_at(reply: &[u8], offset: usize) -> Result<u32> {
    bytes_at(reply, offset).map(u32::from_le_bytes)
}

pub fn u64_at(reply: &[u8], offset: usize) -> Result<u64> {
    bytes_at(reply, offset).map(u64::from_le_bytes)
}

/// For the fields that a driver without the figure leaves at 0.
pub fn nonzero<T: Default + PartialEq>(value: T) -> Result<T> {
    if value == T::default() { Err(Error::NotSupported) } else { Ok(value) }
}

fn units(reply: &[u8]) -> Vec<u16> {
    reply.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).collect()
}

/// The text in an array of `length` UTF-16 units.
pub fn text_at(reply: &[u8], offset: usize, length: usize) -> String {
    let rest = reply.get(offset..).unwrap_or_default();
    let units = units(rest.get(..2 * length).unwrap_or(rest));
    String::from_utf16_lossy(units.split(|&unit| unit == 0).next().unwrap_or_default())
}

/// The LUID of each `D3DKMT_ADAPTERINFO`.
pub fn adapters(reply: &[u8]) -> Vec<Luid> {
    let mut adapters = Vec::new();
    for row in reply.as_chunks::<ADAPTER_ROW>().0 {
        let luid = Luid(u64_at(row, 4).unwrap_or(0));
        if luid.0 != 0 && !adapters.contains(&luid) {
            adapters.push(luid);
        }
    }
    adapters
}

pub fn threads(reply: &[u8]) -> Vec<u32> {
    reply.as_chunks().0.iter().map(|&id| u32::from_le_bytes(id)).collect()
}

/// The PCI ids in librocdxg's `dids.conf`, whose lines are like `0x73BF,10,3,0`.
pub fn added_ids(reply: &[u8]) -> Vec<u16> {
    let file = String::from_utf8_lossy(reply).to_ascii_lowercase();
    file.lines().filter_map(|line| c_int(line.split_once(',')?.0.trim())?.try_into().ok()).collect()
}

/// The first part of each of a list of devices' ids: `DISPLAY` of `DISPLAY\DEL40F7\5&1A2B&0&UID256`.
pub fn enumerators(reply: &[u8]) -> Vec<String> {
    let ids = String::from_utf16_lossy(&units(reply));
    ids.split('\0').filter_map(|id| Some(id.split_once('\\')?.0.to_owned())).collect()
}

/// `D3DKMT_ADAPTERTYPE`.
#[derive(Clone, Copy)]
pub struct AdapterType(pub u32);

impl AdapterType {
    const RENDERS: u32 = 1 << 0;
    const SOFTWARE: u32 = 1 << 2;
    const HYBRID_DISCRETE: u32 = 1 << 4;
    const HYBRID_INTEGRATED: u32 = 1 << 5;
    const INDIRECT_DISPLAY: u32 = 1 << 6;

    /// An indirect display, such as a remote desktop's, has the ids of the GPU that draws for it.
    pub fn is_gpu(self) -> bool {
        self.0 & (Self::RENDERS | Self::SOFTWARE | Self::INDIRECT_DISPLAY) == Self::RENDERS
    }

    /// Windows says so only of the two GPUs of a hybrid system.
    pub fn is_integrated(self) -> Option<bool> {
        match self.0 & (Self::HYBRID_DISCRETE | Self::HYBRID_INTEGRATED) {
            Self::HYBRID_INTEGRATED => Some(true),
            Self::HYBRID_DISCRETE => Some(false),
            _ => None,
        }
    }
}

/// `D3DKMT_QUERY_DEVICE_IDS`. It has no address and no class.
pub fn device_ids(reply: &[u8]) -> Result<PciInfo> {
    let id = |offset| u16::try_from(u32_at(reply, offset)?).map_err(|_| Error::NotSupported);
    Ok(PciInfo {
        vendor_id: nonzero(id(4)?)?,
        device_id: id(8)?,
        subsystem_vendor_id: id(12).unwrap_or(0),
        subsystem_device_id: id(16).unwrap_or(0),
        ..PciInfo::default()
    })
}

/// `D3DKMT_ADAPTERADDRESS`, which has no domain. All zeros would be the host bridge.
pub fn address(reply: &[u8]) -> Result<PciAddress> {
    match nonzero([u32_at(reply, 0)?, u32_at(reply, 4)?, u32_at(reply, 8)?])? {
        [bus @ ..256, device @ ..32, function @ ..8] => Ok(PciAddress {
            domain: 0,
            bus: bus as u8,
            device: device as u8,
            function: function as u8,
        }),
        _ => Err(Error::NotSupported),
    }
}

/// `D3DKMT_SEGMENTSIZEINFO`, in bytes.
#[derive(Clone, Copy)]
pub struct SegmentSizes {
    pub dedicated_video: u64,
    pub dedicated_system: u64,
    pub shared: u64,
}

/// A size in bytes. No GPU has a pebibyte, and sums of what passes cannot overflow.
pub fn size(bytes: u64) -> Result<u64> {
    if bytes < 1 << 50 { Ok(bytes) } else { Err(Error::NotSupported) }
}

pub fn segment_sizes(reply: &[u8]) -> Result<SegmentSizes> {
    Ok(SegmentSizes {
        dedicated_video: size(u64_at(reply, 0)?)?,
        dedicated_system: size(u64_at(reply, 8)?)?,
        shared: size(u64_at(reply, 16)?)?,
    })
}

/// `D3DKMT_QUERYSTATISTICS_ADAPTER_INFORMATION`.
#[derive(Clone, Copy)]
pub struct Counts {
    pub segments: u32,
    pub nodes: u32,
}

pub fn counts(reply: &[u8]) -> Result<Counts> {
    match (u32_at(reply, 0)?, u32_at(reply, 4)?) {
        (segments @ 1..=MOST_PARTS, nodes @ 1..=MOST_PARTS) => Ok(Counts { segments, nodes }),
        _ => Err(Error::NotSupported),
    }
}

/// `D3DKMT_QUERYSTATISTICS_SEGMENT_INFORMATION`.
pub struct Segment {
    pub limit: u64,
    pub resident: u64,
    /// Whether it is system memory that the GPU borrows.
    pub is_borrowed: bool,
}

pub fn segment(reply: &[u8]) -> Result<Segment> {
    Ok(Segment {
        limit: u64_at(reply, 0)?,
        resident: size(u64_at(reply, 16)?)?,
        // `Aperture`, and from WDDM 2.9 on the flag `SystemMemory`.
        is_borrowed: u32_at(reply, 40)? != 0 || u32_at(reply, 104).unwrap_or(0) & 1 != 0,
    })
}

/// `AllocatedBytes` of `D3DKMT_QUERYSTATISTICS_MEMORY_USAGE`.
pub fn allocated(reply: &[u8]) -> Result<u64> {
    size(u64_at(reply, 0)?)
}

/// `ullAvailPhys` of `MEMORYSTATUSEX`.
pub fn available_memory(reply: &[u8]) -> Result<u64> {
    let (total, available) = (size(u64_at(reply, 8)?)?, u64_at(reply, 16)?);
    if available <= nonzero(total)? { Ok(available) } else { Err(Error::NotSupported) }
}

/// `Usage` of `D3DKMT_QUERYSTATISTICS_PROCESS_SEGMENT_GROUP_INFORMATION`.
pub fn group_usage(reply: &[u8]) -> Result<u64> {
    size(u64_at(reply, 16)?)
}

/// `RunningTime` of a node, or of a process on one. The header says microseconds, but Windows counts
/// in units of 100 ns.
pub fn running_time(reply: &[u8]) -> Result<u64> {
    u64_at(reply, 0)
}

/// What one of an adapter's engines does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Render,
    /// There is no type for compute, and its names vary, so this is every node that is nothing else.
    Compute,
    Encoder,
    Decoder,
    /// Both encodes and decodes.
    Codec,
    Jpeg,
    Copy,
    Other,
}

/// `D3DKMT_NODEMETADATA`, which is packed.
pub fn node(reply: &[u8]) -> Result<Node> {
    let name = text_at(reply, 8, 32).to_lowercase();
    let is_named = |words: &[&str]| words.iter().any(|word| name.contains(word));
    Ok(match u32_at(reply, 4)? {
        _ if is_named(&["jpeg"]) => Node::Jpeg,
        _ if is_named(&["codec"]) => Node::Codec,
        1 => Node::Render,
        2 => Node::Decoder,
        3 => Node::Encoder,
        6 => Node::Copy,
        0 if is_named(&["copy"]) => Node::Copy,
        0 if is_named(&["decode"]) => Node::Decoder,
        0 if is_named(&["encode"]) => Node::Encoder,
        0 if !is_named(&["video", "audio", "timer", "security"]) => Node::Compute,
        _ => Node::Other,
    })
}

/// `D3DKMT_NODE_PERFDATA`: the clock and its maximum, in hertz. A gated clock is 0.
pub fn node_clocks(reply: &[u8]) -> Result<(u64, u64)> {
    nonzero((u64_at(reply, 8)?, u64_at(reply, 16)?))
}

/// `D3DKMT_ADAPTER_PERFDATA`. Its `Power` is a percentage of nothing that we know.
#[derive(Default, PartialEq)]
pub struct PerfData {
    pub memory_hertz: u64,
    pub max_memory_hertz: u64,
    pub fan_rpm: u32,
    pub decidegrees: u32,
}

pub fn perf_data(reply: &[u8]) -> Result<PerfData> {
    nonzero(PerfData {
        memory_hertz: u64_at(reply, 8)?,
        max_memory_hertz: u64_at(reply, 16)?,
        fan_rpm: u32_at(reply, 48)?,
        decidegrees: u32_at(reply, 56)?,
    })
}

/// `D3DKMT_ADAPTER_PERFDATACAPS`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct PerfDataCaps {
    pub max_fan_rpm: u32,
    pub damage_decidegrees: u32,
    pub throttle_decidegrees: u32,
}

pub fn perf_data_caps(reply: &[u8]) -> Result<PerfDataCaps> {
    nonzero(PerfDataCaps {
        max_fan_rpm: u32_at(reply, 24)?,
        damage_decidegrees: u32_at(reply, 28)?,
        throttle_decidegrees: u32_at(reply, 32)?,
    })
}

/// The bytes of an `ADLPMLogData` up to the end of its values, and those of an `ADLPMLogDataOutput`.
pub const SAMPLED_LOG: usize = 16 + 256 * 8;
pub const LOG_SNAPSHOT: usize = 4 + 256 * 8;

/// The 256 pairs of words that follow a log's header.
fn pairs(reply: &[u8], header: usize) -> impl Iterator<Item = (u32, u32)> {
    let offsets = (header..).step_by(8).take(256);
    offsets.map_while(|at| u32_at(reply, at).ok().zip(u32_at(reply, at + 4).ok()))
}

/// Each sensor's id and value. The pairs are just that, and end with the id 0.
pub fn sampled_log(reply: &[u8]) -> Result<Vec<(u32, u32)>> {
    nonzero(pairs(reply, 16).take_while(|&(id, _)| id != 0).collect())
}

/// The same. Here each sensor has its place, and its first word says whether it is there.
pub fn log_snapshot(reply: &[u8]) -> Result<Vec<(u32, u32)>> {
    let present =
        (0..).zip(pairs(reply, 4)).filter(|&(id, (is_there, _))| id != 0 && is_there != 0);
    nonzero(present.map(|(id, (_, value))| (id, value)).collect())
}

/// One instance of a GPU performance counter.
#[derive(Debug, PartialEq, Eq)]
pub struct Instance {
    pub pid: u32,
    pub luid: Luid,
    pub node: Option<u32>,
    pub value: u64,
}

pub fn counter_row(name: &str, value: u64) -> Vec<u8> {
    let mut row = [&value.to_le_bytes(), name.as_bytes()].concat();
    row.resize(COUNTER_ROW, 0);
    row
}

/// Reads a row whose name is like `pid_12220_luid_0x00000000_0x0000C85A_phys_0_eng_5_engtype_Copy`.
pub fn instance(row: &[u8]) -> Option<Instance> {
    let name = String::from_utf8_lossy(row.get(8..)?);
    let words: Vec<&str> = name.trim_end_matches('\0').split('_').collect();
    let ["pid", pid, "luid", high, low, "phys", _, ref rest @ ..] = words[..] else { return None };
    let half = |word: &str| u32::from_str_radix(word.get(2..)?, 16).ok().map(u64::from);
    Some(Instance {
        pid: pid.parse().ok()?,
        luid: Luid(half(high)? << 32 | half(low)?),
        node: if let ["eng", node, ..] = rest { Some(node.parse().ok()?) } else { None },
        value: u64_at(row, 0).ok()?,
    })
}

/// The instances of a counter that belong to one adapter.
pub fn instances(reply: &[u8], luid: Luid) -> impl Iterator<Item = Instance> {
    let rows = reply.as_chunks::<COUNTER_ROW>().0.iter();
    rows.filter_map(|row| instance(row)).filter(move |it| it.luid == luid && it.pid != 0)
}
