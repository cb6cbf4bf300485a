//! The ways in which people name a GPU on a command line.

use crate::{Device, System};

impl System {
    /// The one GPU that an index, a UUID or its start, a bus id or a serial number names.
    pub(crate) fn by_id(&self, id: &str) -> Option<&Device> {
        // A serial number can be all digits too, but not so few.
        if id.len() <= 4
            && let Ok(index) = id.parse::<usize>()
        {
            return self.devices().get(index);
        }
        let by_uuid = id.parse().ok().and_then(|uuid| self.by_uuid(uuid).ok());
        by_uuid
            .or_else(|| self.by_address(id.parse().ok()?).ok())
            .or_else(|| self.by_uuid_prefix(id))
            .or_else(|| self.by_serial(id).ok())
    }

    /// CUDA takes the start of a UUID, so scripts pass on such values of `CUDA_VISIBLE_DEVICES`.
    fn by_uuid_prefix(&self, id: &str) -> Option<&Device> {
        let prefix = id.to_ascii_lowercase();
        let prefix = prefix.strip_prefix("gpu-").filter(|digits| !digits.is_empty())?;
        let has_prefix = |device: &&Device| device.uuid_text()["GPU-".len()..].starts_with(prefix);
        match self.devices().iter().filter(has_prefix).collect::<Vec<_>>()[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}
