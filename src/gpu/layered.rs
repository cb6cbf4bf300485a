//! One back end over another.

use std::{sync::Arc, time::Duration};

use super::*;

/// One GPU that two back ends read. What the first lacks comes from the second.
pub(crate) struct Layered {
    identity: Identity,
    named_by: Arc<dyn Gpu>,
    first: Arc<dyn Gpu>,
    second: Arc<dyn Gpu>,
    /// Whether the second is asked when the first has a reading but gives none.
    falls_back: bool,
}

impl Layered {
    /// It has the first back end's name and identity.
    pub fn new(first: Arc<dyn Gpu>, second: Arc<dyn Gpu>) -> Self {
        Self {
            identity: first.identity().clone(),
            named_by: first.clone(),
            first,
            second,
            falls_back: true,
        }
    }

    pub fn with_identity(self, identity: Identity) -> Self {
        Self { identity, ..self }
    }

    pub fn with_name_of(self, named_by: Arc<dyn Gpu>) -> Self {
        Self { named_by, ..self }
    }

    /// The second back end then gives only what is [`Cost::Absent`] from the first.
    pub fn without_fallback(self) -> Self {
        Self { falls_back: false, ..self }
    }

    fn read<T>(&self, reading: Reading, read: impl Fn(&dyn Gpu) -> Result<T>) -> Result<T> {
        let from = |layer: &dyn Gpu| match layer.cost(reading) {
            Cost::Absent => Err(Error::NotSupported),
            _ => read(layer),
        };
        if !self.falls_back && self.first.cost(reading) != Cost::Absent {
            return read(&*self.first);
        }
        from(&*self.first).or_try(|| from(&*self.second))
    }
}

macro_rules! layered_readings {
    ($(
        $(#[$doc:meta])*
        $variant:ident: $name:ident($($argument:ident: $type:ty)?) -> $result:ty $(, asleep $asleep:expr)?;
    )*) => {$(
        fn $name(&self $(, $argument: $type)?) -> Result<$result> {
            self.read(Reading::$variant $(($argument))?, |layer| layer.$name($($argument)?))
        }
    )*};
}

macro_rules! layered_setters {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self $(, $argument: $type)*) -> Result<$result> {
            self.first.$name($($argument.clone()),*).or_try(|| self.second.$name($($argument),*))
        }
    )*};
}

// A method left to its default would hide both layers' own.
#[deny(clippy::missing_trait_methods)]
impl Gpu for Layered {
    for_all_readings!(layered_readings);
    for_all_setters!(layered_setters);

    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn name(&self) -> String {
        self.named_by.name()
    }

    fn cost(&self, reading: Reading) -> Cost {
        match (self.first.cost(reading), self.second.cost(reading)) {
            (Cost::Absent, only) | (only, Cost::Absent) => only,
            (first, second) if first == second => first,
            // Either layer may be the one that answers, so the timer may not be restarted.
            _ => Cost::Wakes,
        }
    }

    fn has(&self, reading: Reading) -> Result<bool> {
        for layer in [&self.first, &self.second] {
            if layer.cost(reading) != Cost::Absent && layer.has(reading)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn caveats(&self) -> Vec<String> {
        [self.first.caveats(), self.second.caveats()].concat()
    }

    fn nvml_index(&self) -> Option<u32> {
        self.first.nvml_index().or(self.second.nvml_index())
    }

    fn has_held_clocks(&self) -> bool {
        self.first.has_held_clocks() || self.second.has_held_clocks()
    }

    fn is_nvml(&self) -> bool {
        self.first.is_nvml() && self.second.is_nvml()
    }

    fn uses_hosts_descriptors(&self) -> bool {
        self.first.uses_hosts_descriptors() || self.second.uses_hosts_descriptors()
    }

    fn sums_processes_for(&self, engine: Engine) -> bool {
        self.first.sums_processes_for(engine)
    }

    fn rated_megahertz(&self) -> Option<(u32, u32)> {
        self.first.rated_megahertz().or_else(|| self.second.rated_megahertz())
    }

    fn is_lost(&self) -> bool {
        self.first.is_lost() || self.second.is_lost()
    }

    fn has_fallen_off_the_bus(&self) -> bool {
        self.first.has_fallen_off_the_bus() || self.second.has_fallen_off_the_bus()
    }

    fn is_asleep(&self) -> Result<bool> {
        Ok(self.first.is_asleep()? || self.second.is_asleep()?)
    }

    fn is_waking(&self) -> bool {
        self.first.is_waking() || self.second.is_waking()
    }

    fn wake(&self) -> Result<()> {
        self.first.wake().or_try(|| self.second.wake())
    }

    fn autosuspend_delay(&self) -> Option<Duration> {
        self.first.autosuspend_delay().or_else(|| self.second.autosuspend_delay())
    }

    fn work_count(&self) -> Option<u64> {
        self.first.work_count().or_else(|| self.second.work_count())
    }
}
