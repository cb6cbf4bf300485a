//! Utilisation, from the time that the scheduler has kept each node running.

use std::time::{Duration, Instant};

use super::{
    adapter::Adapter,
    query::{Query, Statistic},
    reply::{self, Node},
};
use crate::{
    gpu::{Engine, Error, Percent, Result},
    util::window::Window,
};

/// How busy each node is.
pub type NodeWindow = Window<NodeTimes, Vec<Percent>>;

#[derive(Clone)]
pub struct NodeTimes {
    time: Instant,
    /// By node. Those that are not wanted are not read, and stay 0.
    running_times: Vec<u64>,
}

/// Whether a node's work counts as an engine's.
pub fn serves(node: Node, engine: Engine) -> bool {
    match engine {
        Engine::Graphics => matches!(node, Node::Render | Node::Compute),
        Engine::Encoder => matches!(node, Node::Encoder | Node::Codec),
        Engine::Decoder => matches!(node, Node::Decoder | Node::Codec),
        Engine::Video => matches!(node, Node::Encoder | Node::Decoder | Node::Codec),
        Engine::Jpeg => node == Node::Jpeg,
        Engine::Memory => false,
    }
}

pub fn serves_any(node: Node) -> bool {
    !matches!(node, Node::Copy | Node::Other)
}

/// The share of `period` that `ticks` of 100 ns fill. A packet's time is booked when it ends, so it
/// can be more than all of it.
pub fn share(ticks: u64, period: Duration) -> Option<Percent> {
    let period = (period.as_nanos() / 100) as u64;
    Percent::of(ticks.min(period), period).ok()
}

fn sample(gpu: &Adapter, is_wanted: fn(Node) -> bool) -> Result<NodeTimes> {
    let nodes = gpu.nodes()?;
    let mut connection = gpu.connect()?;
    let mut running_times = vec![0; nodes.len()];
    for (number, node) in nodes.into_iter().enumerate() {
        if is_wanted(node) {
            let query = Query::Statistics(gpu.luid, Statistic::Node(number as u32));
            running_times[number] = reply::running_time(&connection.ask(query)?)?;
        }
    }
    Ok(NodeTimes { time: connection.time(), running_times })
}

/// The time of every process's work. A job that only copies, as while it loads a model, counts too.
pub fn work_count(gpu: &Adapter) -> Option<u64> {
    let times = sample(gpu, |node| node != Node::Other).ok()?.running_times;
    Some(times.into_iter().fold(0, u64::wrapping_add))
}

/// `None` if a counter has started again, as after a reset.
fn shares(before: &NodeTimes, after: &NodeTimes, _: Duration) -> Option<Vec<Percent>> {
    let period = after.time - before.time;
    let pairs = before.running_times.iter().zip(&after.running_times);
    pairs.map(|(before, after)| share(after.checked_sub(*before)?, period)).collect()
}

/// The load of the engine's busiest node, as Task Manager has it. Nodes share the same cores, so a
/// sum would count time twice.
pub fn utilization(gpu: &Adapter, engine: Engine) -> Result<Percent> {
    let nodes = gpu.nodes()?;
    // The video block's load would be taken for the encoder's, on a GPU that has none.
    let needed = if engine == Engine::Video { Engine::Encoder } else { engine };
    if !nodes.iter().any(|&node| serves(node, needed)) {
        return Err(Error::NotSupported);
    }
    let loads = nodes.into_iter().zip(gpu.load.rate(|| sample(gpu, serves_any), shares)?);
    let loads = loads.filter(|&(node, _)| serves(node, engine)).map(|(_, load)| load);
    loads.max().ok_or(Error::NotSupported)
}
