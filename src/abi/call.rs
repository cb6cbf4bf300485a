//! One call of an entry point as a value, so that it can be traced, answered or passed on.

use std::fmt;

use super::{pointer::Handle, status::Status};

/// An argument as the caller passed it.
#[derive(Clone, Copy)]
pub struct Argument {
    pub kind: Kind,
    /// What it is in a register.
    pub bits: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    Pointer,
    Device,
    EventSet,
}

impl fmt::Debug for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Number => write!(f, "{}", self.bits as i64),
            _ => write!(f, "{:#x}", self.bits),
        }
    }
}

/// The [`Kind`] of a parameter, by how its type is spelled.
macro_rules! kind_of {
    (nvmlDevice_t) => {
        $crate::call::Kind::Device
    };
    (nvmlEventSet_t) => {
        $crate::call::Kind::EventSet
    };
    (* $($target:tt)*) => {
        $crate::call::Kind::Pointer
    };
    ($number:ident) => {
        $crate::call::Kind::Number
    };
}
pub(super) use kind_of;

/// Our own answer to a call. It is `unsafe` as the entry point is.
pub type Body = unsafe fn(&[Argument]) -> Status;

/// A function's name and arguments that keep the pointer contract for that function.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    name: &'static str,
    arguments: &'a [Argument],
    body: Body,
}

impl<'a> Call<'a> {
    /// # Safety
    ///
    /// `arguments` must be what NVML's function `name` takes, and what `body` takes, for as long as
    /// they are borrowed.
    pub unsafe fn new(name: &'static str, arguments: &'a [Argument], body: Body) -> Self {
        Self { name, arguments, body }
    }

    /// The same function with other arguments.
    ///
    /// # Safety
    ///
    /// As for [`new`](Self::new).
    pub unsafe fn with<'b>(&self, arguments: &'b [Argument]) -> Call<'b> {
        Call { name: self.name, arguments, body: self.body }
    }

    /// The same call under another name.
    ///
    /// # Safety
    ///
    /// The function of that name must take the same arguments.
    pub unsafe fn renamed(&self, name: &'static str) -> Self {
        Self { name, ..*self }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn arguments(&self) -> &'a [Argument] {
        self.arguments
    }

    /// Runs our own answer.
    pub fn answer(&self) -> Status {
        // SAFETY: by the promise that `new` was given.
        unsafe { (self.body)(self.arguments) }
    }
}

/// The device handles among some arguments.
pub fn devices(arguments: &[Argument]) -> impl Iterator<Item = Handle> {
    let handles = arguments.iter().filter(|argument| argument.kind == Kind::Device);
    handles.map(|handle| Handle::at_address(handle.bits as usize))
}
