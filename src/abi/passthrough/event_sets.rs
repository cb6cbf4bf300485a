//! Event sets for a list that holds NVIDIA's GPUs and others.
//!
//! Only NVIDIA's GPUs have events, so the caller's set is NVIDIA's. It is ours if that library has
//! none, as on WSL2.

use super::{forward::forward, routes::Rule};
use crate::{
    call::{self, Call, Kind},
    event_handles, events, session,
    status::Status,
};
use omnivml::internal::nvidia::Library;

/// The result of a call about event sets, unless it is NVIDIA's alone.
pub fn route(call: &Call, rule: Rule, library: &Library) -> Option<Status> {
    if rule == Rule::CreateSet {
        return Some(forward(call, library).or_else(|_| call.answer()));
    }
    let set = call.arguments().iter().find(|argument| argument.kind == Kind::EventSet)?;
    if event_handles::exists(set.bits as usize) {
        return Some(call.answer());
    }
    let gpu = call::devices(call.arguments()).next()?;
    if rule == Rule::Register && session::is_own(gpu) && set.bits != 0 {
        return Some(session::device(gpu).and(events::register(call.arguments()[1].bits)));
    }
    None
}
