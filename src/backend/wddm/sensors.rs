//! The temperature, clocks and fan that any driver may tell the graphics kernel.

use super::{
    adapter::Adapter,
    query::Info,
    reply::{self, Node, PerfData, PerfDataCaps, nonzero},
};
use crate::{gpu::*, machine::remember};

fn perf_data(gpu: &Adapter) -> Result<PerfData> {
    reply::perf_data(&gpu.info(Info::PerfData)?)
}

fn caps(gpu: &Adapter) -> Result<PerfDataCaps> {
    remember(&gpu.caps, || reply::perf_data_caps(&gpu.info(Info::PerfDataCaps)?))
}

fn decidegrees(value: u32) -> Result<Celsius> {
    Celsius::from_millidegrees(i64::from(nonzero(value)?) * 100)
}

pub fn temperature(gpu: &Adapter) -> Result<Celsius> {
    decidegrees(perf_data(gpu)?.decidegrees)
}

pub fn threshold(gpu: &Adapter, threshold: Threshold) -> Result<Celsius> {
    match threshold {
        Threshold::Slowdown => decidegrees(caps(gpu)?.throttle_decidegrees),
        Threshold::Shutdown => decidegrees(caps(gpu)?.damage_decidegrees),
        Threshold::MemorySlowdown | Threshold::HotspotSlowdown => Err(Error::NotSupported),
    }
}

/// A clock and its maximum, in hertz.
pub fn clocks(gpu: &Adapter, clock: Clock) -> Result<(u64, u64)> {
    let kinds: &[Node] = match clock {
        Clock::Memory => {
            let data = perf_data(gpu)?;
            return nonzero((data.memory_hertz, data.max_memory_hertz));
        }
        Clock::Graphics => &[Node::Render],
        Clock::Video => &[Node::Decoder, Node::Codec],
    };
    let node = gpu.nodes()?.iter().position(|node| kinds.contains(node));
    reply::node_clocks(&gpu.info(Info::NodePerfData(node.ok_or(Error::NotSupported)? as u32))?)
}

/// Windows knows only the main fan.
pub fn fan_count(gpu: &Adapter) -> Result<u32> {
    Ok((caps(gpu)?.max_fan_rpm > 0).into())
}

pub fn fan_rpm(gpu: &Adapter) -> Result<Rpm> {
    let rpm = perf_data(gpu)?.fan_rpm;
    if rpm == 0 {
        // It stands still, if there is one.
        nonzero(fan_count(gpu)?)?;
    }
    Rpm::new(rpm.into())
}

pub fn fan_speed(gpu: &Adapter) -> Result<Percent> {
    let highest = nonzero(caps(gpu)?.max_fan_rpm)?;
    // Fans run a little over their rating.
    Percent::of(fan_rpm(gpu)?.get().min(highest).into(), highest.into())
}
