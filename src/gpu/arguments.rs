//! What a reading can be asked about: which engine, sensor, clock and so on.

use super::list::Argument;

/// Declares enums whose every variant is in [`Reading::all`](super::Reading::all).
macro_rules! arguments {
    ($($(#[$doc:meta])* pub enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl Argument for $name {
            fn all(_: u32) -> Vec<Self> {
                vec![$(Self::$variant),*]
            }
        }
    )*};
}

arguments! {
    /// A part of the GPU whose busy time is measured.
    pub enum Engine {
        /// The shader cores, for graphics and compute alike.
        Graphics,
        /// The memory bus: its activity, not how full the memory is.
        Memory,
        /// The video encoder.
        Encoder,
        /// The video decoder.
        Decoder,
        /// The video block as a whole, on hardware that cannot tell encoding from decoding.
        Video,
        /// The JPEG decoder.
        Jpeg,
    }

    /// A temperature sensor.
    pub enum Sensor {
        /// The GPU's main sensor: the edge of the die, or the hotspot where there is no other.
        Gpu,
        /// The hottest point of the die.
        Hotspot,
        /// The memory chips.
        Memory,
    }

    /// A temperature at which the GPU protects itself.
    pub enum Threshold {
        /// The main sensor's limit, above which clocks are lowered.
        Slowdown,
        /// The main sensor's limit, above which the GPU turns off.
        Shutdown,
        /// The memory's limit, above which clocks are lowered.
        MemorySlowdown,
        /// The hotspot's limit, above which clocks are lowered.
        HotspotSlowdown,
    }

    /// How power is measured.
    pub enum Draw {
        /// The average if the GPU has one, else the instant value.
        Any,
        /// Averaged by the hardware.
        Average,
        /// At this instant.
        Instant,
        /// Of the whole processor that the GPU is part of, with its CPU.
        Module,
    }

    /// One of a GPU's power limits.
    pub enum Limit {
        /// The one in force.
        Current,
        /// The one in force after boot.
        Default,
        /// The lowest that can be set.
        Min,
        /// The highest that can be set.
        Max,
    }

    /// A clock domain.
    pub enum Clock {
        /// The shader cores. NVML's graphics and SM clocks are both this one.
        Graphics,
        /// The memory.
        Memory,
        /// The video block.
        Video,
    }

    /// Which figures of the PCI Express link between the card and the machine.
    pub enum Link {
        /// As it runs now.
        Current,
        /// The best that card and slot can do together.
        Max,
        /// The best that the card can do.
        CardMax,
        /// The best that the slot can do.
        SlotMax,
    }

    /// Where ECC errors are counted.
    pub enum EccScope {
        /// Everywhere.
        Total,
        /// In device memory.
        Dram,
        /// In the chip's own memories.
        Sram,
    }
}

impl Engine {
    /// Whether it encodes or decodes.
    pub(crate) fn is_codec(self) -> bool {
        matches!(self, Self::Encoder | Self::Decoder | Self::Jpeg)
    }
}
