//! The queries that the graphics kernel refuses. WSL2 logs every refusal, so none is repeated.

use std::time::Instant;

use super::{
    adapter::Adapter,
    query::{Query, Statistic},
    reply, sleep,
    transport::Connection,
};
use crate::{
    gpu::{Error, Result},
    util::ForkLocal,
};

/// Whether each query was answered the first time. One that was, and then fails, has met a fault.
pub type FirstOutcomes = ForkLocal<Vec<(Query, bool)>>;

/// A connection that asks nothing which this adapter has refused.
pub struct Sparing<'a>(pub &'a Adapter, pub Box<dyn Connection + 'a>);

fn thread_of(query: Query) -> Option<u32> {
    match query {
        Query::Statistics(
            _,
            Statistic::ThreadNode { thread, .. } | Statistic::ThreadMemory { thread, .. },
        ) => Some(thread),
        _ => None,
    }
}

impl Connection for Sparing<'_> {
    fn ask(&mut self, query: Query) -> Result<Vec<u8>> {
        let Self(gpu, connection) = self;
        if !matches!(query, Query::Info(..) | Query::Statistics(..) | Query::Threads(_)) {
            return connection.ask(query);
        }
        let outcomes = &gpu.first_outcomes;
        let first = outcomes.lock().iter().find(|(asked, _)| *asked == query).map(|it| it.1);
        if first == Some(false) {
            return Err(Error::NotSupported);
        }
        let result = connection.ask(query);
        match (&result, first) {
            // A card that is off may answer once it is on.
            (Err(Error::NotSupported), None) if sleep::is_asleep(gpu) == Ok(true) => {
                return Err(super::not_supported_for_now());
            }
            (Ok(_) | Err(Error::NotSupported), None) => {
                outcomes.lock().push((query, result.is_ok()));
            }
            _ => {}
        }
        if let (Query::Threads(_), Ok(list)) = (query, &result) {
            // Those that have ended are forgotten, since their ids are used again.
            let threads = reply::threads(list);
            let is_current = |asked| thread_of(asked).is_none_or(|it| threads.contains(&it));
            outcomes.lock().retain(|&(asked, _)| is_current(asked));
        }
        result
    }

    fn time(&self) -> Instant {
        self.1.time()
    }
}
