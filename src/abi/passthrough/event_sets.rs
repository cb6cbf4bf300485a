//! Event sets for a list that holds NVIDIA's GPUs and others.
//!
//! The caller's set is NVIDIA's, so that all of that library's calls take it. Beside it we keep a
//! set of our own for the other GPUs, and a wait looks at both.

use std::ptr;

use super::{forward::forward, routes::Rule};
use crate::{
    call::{self, Argument, Call, Kind},
    pointer::Parameter,
    session,
    status::{Code, Status},
};
use omnivml::{internal::ForkLocal, internal::nvidia::Library, nvml::*};

static PAIRS: ForkLocal<Vec<Pair>> = ForkLocal::new();

#[derive(Clone, Copy)]
struct Pair {
    /// The set that the caller holds. It is ours if NVIDIA's library has no events, as on WSL2.
    held: u64,
    ours: u64,
    /// Whether anything is registered in ours.
    is_used: bool,
    /// Both libraries free their sets at the last shutdown, which ends a session.
    session: usize,
}

/// The result of a call about event sets, unless it is NVIDIA's alone.
pub fn route(call: &Call, rule: Rule, library: &Library) -> Option<Status> {
    if rule == Rule::CreateSet {
        return Some(create(call, library));
    }
    let set = call.arguments().iter().find(|argument| argument.kind == Kind::EventSet)?.bits;
    let pair = {
        let mut pairs = PAIRS.lock();
        pairs.retain(|pair| pair.session == session::number());
        let position = pairs.iter().position(|pair| pair.held == set)?;
        if rule == Rule::FreeSet { pairs.remove(position) } else { pairs[position] }
    };
    if pair.held == pair.ours {
        return Some(call.answer());
    }
    match rule {
        Rule::Register if call::devices(call.arguments()).any(session::is_own) => {
            Some(register(call, pair))
        }
        Rule::Wait if pair.is_used => Some(wait(call, pair, look_at_once(call, library))),
        Rule::WaitV3 if pair.is_used => Some(wait(call, pair, look_at_once_v3(call, library))),
        Rule::FreeSet => {
            let _ = answer_for_our_set(call, pair);
            None
        }
        _ => None,
    }
}

/// Our answer to a call, with our set in place of the caller's.
fn answer_for_our_set(call: &Call, pair: Pair) -> Status {
    let mut arguments = call.arguments().to_vec();
    for set in arguments.iter_mut().filter(|argument| argument.kind == Kind::EventSet) {
        set.bits = pair.ours;
    }
    // SAFETY: only a handle has changed, and our body never dereferences one.
    unsafe { call.with(&arguments) }.answer()
}

fn create(call: &Call, library: &Library) -> Status {
    // SAFETY: that is the type of the one parameter of `nvmlEventSetCreate`.
    let output = unsafe { <*mut nvmlEventSet_t>::checked(call.arguments()[0].bits) }.valid()?;
    let create_by = |maker: &dyn Fn(&Call) -> Status| {
        let mut set: nvmlEventSet_t = ptr::null_mut();
        let arguments = [Argument { kind: Kind::Pointer, bits: (&raw mut set).to_bits() }];
        // SAFETY: the pointer is to a local of the right type.
        maker(&unsafe { call.with(&arguments) }).map(|()| set)
    };
    let Ok(ours) = create_by(&|call| call.answer()) else { return forward(call, library) };
    let held = create_by(&|call| forward(call, library)).unwrap_or(ours);
    PAIRS.lock().push(Pair {
        held: held.to_bits(),
        ours: ours.to_bits(),
        is_used: false,
        session: session::number(),
    });
    output.set(held)
}

fn register(call: &Call, pair: Pair) -> Status {
    answer_for_our_set(call, pair)?;
    if let Some(stored) = PAIRS.lock().iter_mut().find(|stored| stored.held == pair.held) {
        stored.is_used = true;
    }
    Ok(())
}

fn wait(call: &Call, pair: Pair, theirs: Status) -> Status {
    match theirs {
        // Our own answer says whether to sleep and look at both again.
        Err(Code(NVML_ERROR_TIMEOUT)) => answer_for_our_set(call, pair),
        result => result,
    }
}

/// NVIDIA's wait, with a timeout of 0.
fn look_at_once(call: &Call, library: &Library) -> Status {
    let &[set, data, timeout] = call.arguments() else { return forward(call, library) };
    let at_once = [set, data, Argument { bits: 0, ..timeout }];
    // SAFETY: only the timeout has changed.
    forward(&unsafe { call.with(&at_once) }, library)
}

/// The same where the timeout is in the caller's struct.
fn look_at_once_v3(call: &Call, library: &Library) -> Status {
    // SAFETY: that is the type of the second parameter of `nvmlEventSetWait_v3`.
    let params = unsafe { <*mut nvmlEventSetWait_v3_t>::checked(call.arguments()[1].bits) };
    let timeout = params.timeout()?;
    params.set_timeout(0)?;
    let result = forward(call, library);
    params.set_timeout(timeout)?;
    result
}
