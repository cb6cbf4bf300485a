//! Lets a test stand in for the drivers and the clock, so that hours pass in moments.
//!
//! It exists only in tests and with the `simulation` feature, and is no part of the crate's API.

#[cfg(test)]
pub(crate) use crate::util::world::Stopwatch;
pub use crate::util::world::{World, install};
use crate::{
    Result, Settings, System,
    system::reuse::{Conditions, Discovery},
};

/// Does what the sampler's thread would do at this moment. Call it every 50 ms of simulated time.
pub fn sample(system: &System) {
    for device in system.all_devices() {
        device.run_sampling_jobs();
    }
}

/// The C interface's life cycle, in which one discovery serves many inits.
#[derive(Default)]
pub struct Session {
    last: Option<Discovery>,
}

impl Session {
    /// As the first `nvmlInit` after a shutdown.
    ///
    /// # Errors
    ///
    /// Those of [`System::discover`].
    pub fn init(&mut self, settings: &Settings) -> Result<&System> {
        let conditions = Conditions::now(settings.clone());
        if !self.last.as_ref().is_some_and(|last| last.is_current(&conditions)) {
            let found = Discovery::new(conditions, 0, self.last.as_ref())?;
            found.system.check_driver()?;
            found.system.begin_session(self.system());
            self.last = Some(found);
        }
        let system = self.system().expect("it has just been stored");
        system.begin_session(None);
        Ok(system)
    }

    /// The latest discovery.
    pub fn system(&self) -> Option<&System> {
        self.last.as_ref().map(|last| &last.system)
    }

    /// As the last `nvmlShutdown`.
    pub fn shutdown(&self) {
        if let Some(system) = self.system() {
            system.end_session();
        }
    }
}
