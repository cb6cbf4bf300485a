//! Tests one GPU under our own load, whose memory and process are known.

use std::{env, mem, slice, time::Duration};

use super::{
    Session, Subject,
    client::Pool,
    judge::{self, Check, Verdict},
    run::{Phase, WINDOW, mebibytes},
    runtime::{self, Started},
    watch::{MOMENT, Step, Watch},
};
use crate::{
    Device, System,
    cli::{
        Outcome,
        cuda::{Status, work::Order},
        hardware,
        output::remark,
    },
    gpu::Runtime,
    util::visible_devices,
};

const USE_A_JOB: &str = "give a GPU job of your own, as in `omnivml selftest -- PROGRAM ARGUMENTS`";

/// A runtime that cannot do its part is not our failure, and leaves nothing to judge.
fn no_load(why: impl Into<String>) -> Check {
    Verdict::Inconclusive.of("runtime", why)
}

pub fn test(session: &mut Session, subject: &mut Subject) -> Step {
    let gpu = subject.gpu;
    if gpu.identity().runtime == Runtime::None {
        return Err(no_load(format!("no CUDA or HIP runs on this GPU; {USE_A_JOB}")));
    }
    let peers = runtimes_gpus(session.system, gpu);
    let Some(ordinal) = peers.iter().position(|peer| peer.index() == gpu.index()) else {
        return Err(Verdict::Skipped.of("runtime", "a visibility variable hides this GPU from it"));
    };
    let mut watch = Watch::start(&session.library, slice::from_mut(subject))?;
    let known = Vec::from_iter(hardware::found(session.system).map(|(gpu, _)| gpu.pci().address));
    let listing = judge::Listing { ordinal, count: peers.len(), known: &known };

    let mut failures = Vec::new();
    for candidate in runtime::candidates(gpu) {
        let name = candidate.name();
        remark(format_args!("GPU {}: starting {name}", gpu.index()));
        let mut runtime = candidate.start().map_err(|error| no_load(format!("{name}: {error}")))?;
        match open(&mut runtime, &listing, &watch) {
            Ok((identity, room)) => {
                let subject = &mut watch.subjects[0];
                subject.report.notes.extend(failures);
                subject.report.runtime = Some(name.clone());
                subject.report.checks.push(identity);
                let bytes =
                    load(session, &mut watch, runtime, room).map_err(|check| {
                        match check.verdict {
                            Verdict::Inconclusive => no_load(format!("{name} {}", check.detail)),
                            _ => check,
                        }
                    })?;
                let detail = format!("{name} held {} MiB, and filled and copied it", bytes >> 20);
                watch.subjects[0].report.checks.insert(0, Verdict::Pass.of("runtime", detail));
                return watch.after_load();
            }
            Err(why) => failures.push(format!("{name} {why}")),
        }
        // The next would use the same driver, and take as long.
        if runtime.answer.status == Status::Hung {
            break;
        }
    }
    if failures.is_empty() {
        return Err(no_load(format!(
            "no CUDA or HIP was found; activate PyTorch's environment, start under `omnivml run \
             --zluda DIR`, or {USE_A_JOB}"
        )));
    }
    Err(no_load(failures.join("; ")))
}

/// The GPUs that a client takes for the devices of this GPU's runtime, in their order.
fn runtimes_gpus<'a>(system: &'a System, gpu: &Device) -> Vec<&'a Device> {
    let list = env::var(visible_devices::VARIABLE).ok();
    let mut gpus = hardware::as_clients_see(system, list.as_deref());
    gpus.retain(|other| match other.identity().runtime {
        Runtime::Hip(hip) if hip.index.is_err() => false,
        runtime => mem::discriminant(&runtime) == mem::discriminant(&gpu.identity().runtime),
    });
    gpus
}

/// A device's memory in bytes, as far as the runtime tells it.
struct Room {
    total: Option<u64>,
    free: Option<u64>,
}

/// Opens the runtime's device, and gives the check of which one that is.
fn open(runtime: &mut Started, listing: &judge::Listing, watch: &Watch) -> Outcome<(Check, Room)> {
    runtime.check()?;
    let (ordinal, identity) = judge::pair(listing, &watch.descriptions[0], &runtime.answer.devices)
        .ok_or("does not have this GPU; `omnivml doctor --cuda` may tell why")?;
    let free = runtime.carry_out(&Order::Open(ordinal as i32))?;
    Ok((identity, Room { total: runtime.answer.devices[ordinal].total, free }))
}

/// The bytes to hold, so that with the runtime's own they are a quarter of what was free. `pools`
/// are our figures from before and after the runtime started.
fn amount(room: &Room, pools: Option<(Pool, Pool)>) -> Option<u64> {
    const MOST: u64 = 1 << 30;
    const LEAST: u64 = 32 << 20;
    /// What a runtime is taken to need for itself, where we cannot see it.
    const USUAL_OWN: u64 = 512 << 20;
    /// Runtimes round an allocation up to this.
    const PAGE: u64 = 2 << 20;
    // On shared memory only we know what the system can spare. But our figures are under test, and
    // ones that are far too small must not keep the test from running.
    let pools = pools.filter(|(pool, _)| pool.total >= room.total.unwrap_or(0) / 2);
    let Some(free) = room.free.into_iter().chain(pools.map(|(_, now)| now.free)).min() else {
        return Some(LEAST);
    };
    if free < 4 * LEAST {
        return None;
    }
    let own = pools.map_or(USUAL_OWN, |(before, now)| now.used.saturating_sub(before.used));
    Some((free.saturating_add(own) / 4).saturating_sub(own).clamp(LEAST, MOST) / PAGE * PAGE)
}

/// Takes the phases from the runtime's start to its end, and gives the bytes that it held.
fn load(session: &mut Session, watch: &mut Watch, mut runtime: Started, room: Room) -> Step<u64> {
    let index = watch.subjects[0].gpu.index();
    let pool = |watch: &Watch| watch.pools.get(index).copied().flatten();
    let before = pool(watch);
    watch.catch_up(Phase::Change)?;
    watch.take(Phase::Ready, WINDOW + 1)?;

    let bytes = amount(&room, before.zip(pool(watch)))
        .ok_or_else(|| no_load("has too little free memory for the test"))?;
    let run = &mut watch.subjects[0].run;
    (run.held, run.pids) = (Some(mebibytes(bytes)), vec![runtime.helper.pid()]);
    remark(format_args!("GPU {index}: holding {} MiB, then working", bytes >> 20));
    runtime.carry_out(&Order::Hold(bytes)).map_err(no_load)?;
    watch.catch_up(Phase::Change)?;
    watch.take(Phase::Hold, WINDOW + 1)?;

    runtime.helper.order(&Order::Work);
    watch.under_load(|_| match runtime.helper.poll(MOMENT).transpose() {
        Some(reply) => runtime.explain(reply).map(|_| false).map_err(no_load),
        None => Ok(true),
    })?;
    session.record_under_load(watch, &format!("load-{index}"))?;

    // The reply shows that the work did not hang. A kill in mid-work can make a driver reset the GPU.
    runtime.helper.dismiss();
    let reply = runtime.helper.receive(Duration::from_secs(10));
    runtime.explain(reply).map_err(no_load)?;
    runtime.helper.finish(Duration::from_secs(2));
    remark(format_args!("GPU {index}: waiting for it to rest"));
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_amount_and_the_runtimes_own_are_a_quarter_of_what_was_free() {
        // In MiB: what the runtime says is free of 8 GiB, and our total, free and used after its start.
        let held = |free: Option<u64>, ours: Option<[u64; 3]>| {
            let pools = ours.map(|figures| {
                let [total, free, used] = figures.map(|figure| figure << 20);
                (Pool { total, free: free + used, used: 0 }, Pool { total, free, used })
            });
            let room = Room { total: Some(8 << 30), free: free.map(|free| free << 20) };
            amount(&room, pools).map(|bytes| bytes >> 20)
        };
        assert_eq!(held(Some(8000), Some([8192, 8000, 160])), Some(1024));
        assert_eq!(held(Some(8000), Some([8192, 840, 160])), Some(90));
        assert_eq!(held(None, Some([8192, 840, 160])), Some(90));
        assert_eq!(held(Some(3584), None), Some(512));
        assert_eq!(held(Some(300), Some([8192, 300, 160])), Some(32));
        assert_eq!(held(Some(100), Some([8192, 100, 160])), None);
        // Ours are in KiB by mistake.
        assert_eq!(held(Some(8000), Some([8, 7, 0])), Some(1024));
    }
}
