//! AMD's Display Library, and the lives of the logs that we start in it.
//!
//! A running log may keep a card awake. So one is stopped when nobody has read it for a while, and
//! at the last shutdown. Where no thread can see to that, it is stopped after its first sample.

mod context;
mod log;

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use context::Context;
use log::Log;

use super::started::Started;
use crate::{
    backend::wddm::query::Adl,
    gpu::{Error, Fallback, PciAddress, Result},
    os::Descriptors,
    util::{ForkLocal, background::Worker, time, waits},
};

/// How long a log or the context is kept unused. With a card's own timer after it, this fits in the
/// time for which the sleep rules leave an idle card alone.
const KEPT_FOR: Duration = Duration::from_secs(10);
/// How often that is looked at, and how long a stopped log's sample stands.
const TICK: Duration = Duration::from_secs(1);
const SAMPLE_POLL: Duration = Duration::from_millis(100);
/// For how long a card whose log never sampled gets no other, since each is waited for.
const SILENT_FOR: Duration = Duration::from_secs(300);

static ADL: Started<Session> = Started::new();
/// When each such card was found silent. It outlasts the context.
static SILENT: ForkLocal<BTreeMap<PciAddress, Instant>> = ForkLocal::new();

struct Session {
    context: Arc<Context>,
    /// When ADL last answered. A context from before a restart of the driver never does again.
    last_answer: Instant,
    /// Each with the time at which it began, or a running log was last read.
    cards: BTreeMap<PciAddress, (Card, Instant)>,
    timer: Option<Worker>,
}

enum Card {
    Running(Log),
    Stopped(Vec<u8>),
    Refused,
}

impl Session {
    fn start() -> Result<Self> {
        let context = Arc::new(Context::create()?);
        Ok(Self { context, last_answer: time::now(), cards: BTreeMap::new(), timer: None })
    }

    #[allow(unsafe_code)]
    fn start_log(&mut self, address: PciAddress) -> Result<Card> {
        if SILENT.lock().get(&address).is_some_and(|&time| time::since(time) < SILENT_FOR) {
            return Ok(Card::Refused);
        }
        let log = self.context.on_any_row(address, |row| Log::start(&self.context, row));
        let Some(log) = log.optional()? else { return Ok(Card::Refused) };
        if self.timer.is_none() {
            let tidy = |_| ADL.end_if(|session| !session.tidy());
            // SAFETY: the thread has the host's descriptors.
            self.timer = unsafe { Worker::every(TICK, Descriptors::Hosts, tidy) }.ok();
        }
        Ok(Card::Running(log))
    }

    /// Ends what has had its time, and says whether the context is still in use.
    fn tidy(&mut self) -> bool {
        self.cards.retain(|_, (card, time)| match card {
            Card::Stopped(_) => time::since(*time) < TICK,
            Card::Running(log) => {
                // A log that is not watched between two readings could stand still unnoticed.
                let _ = log.sample();
                time::since(*time) < KEPT_FOR
            }
            Card::Refused => time::since(*time) < KEPT_FOR,
        });
        time::since(self.last_answer) < KEPT_FOR
    }

    /// `None` while a log's first sample is awaited.
    fn ask(&mut self, address: PciAddress, call: Adl) -> Result<Option<Vec<u8>>> {
        let reply = match call {
            Adl::SampledLog => self.sample(address)?,
            _ => Some(self.context.on_any_row(address, |row| self.context.get(row, call))?),
        };
        self.last_answer = time::now();
        Ok(reply)
    }

    fn sample(&mut self, address: PciAddress) -> Result<Option<Vec<u8>>> {
        if !self.cards.contains_key(&address) {
            let card = self.start_log(address)?;
            self.cards.insert(address, (card, time::now()));
        }
        let (card, time) = self.cards.get_mut(&address).ok_or(Error::NotSupported)?;
        let sample = match card {
            Card::Running(log) => log.sample(),
            Card::Stopped(sample) => return Ok(Some(sample.clone())),
            Card::Refused => return Err(Error::NotSupported),
        };
        *time = time::now();
        match &sample {
            Ok(Some(sample)) if self.timer.is_none() => *card = Card::Stopped(sample.clone()),
            Err(Error::NotSupported) => {
                *card = Card::Refused;
                SILENT.lock().insert(address, *time);
            }
            _ => {}
        }
        sample
    }
}

pub fn ask(address: PciAddress, call: Adl) -> Result<Vec<u8>> {
    loop {
        ADL.end_if(|session| session.timer.is_none() && !session.tidy());
        match ADL.with(Session::start, |session| session.ask(address, call))? {
            Some(reply) => return Ok(reply),
            None => waits::pause(SAMPLE_POLL)?,
        }
    }
}

pub fn release() {
    ADL.reset();
    SILENT.lock().clear();
}
