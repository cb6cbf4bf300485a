//! The one table of fields. Each row says what a field is called in CSV, in `-q` and in XML, what
//! kind of value it has, and how it is read. Rows are in the order of the report.

mod errors;
mod identity;
mod queries;
mod readers;
mod state;

pub use queries::{Column, QUERIES, Query};

use super::{
    live::Live,
    value::{Answer, Kind},
};

/// The parts of the table, in order.
pub static TABLE: [&[Field]; 5] =
    [identity::IDENTITY, state::USE, errors::ERRORS, state::SENSORS, state::REST];

#[derive(Clone, Copy)]
pub struct Field {
    /// Its name and then its aliases, with spaces between.
    names: &'static str,
    /// Whether `--query-gpu` takes those names. If not, they are for the renderers alone.
    pub is_public: bool,
    /// Its label in `-q` and its tag in XML. Without one a line is left out of that format, and a
    /// group's members stand in its place.
    pub label: &'static str,
    pub tag: &'static str,
    pub kind: Kind,
    pub shape: Shape,
    pub shown: Shown,
    /// The word of `-d` that selects it.
    pub section: &'static str,
    /// Whether CSV writes `N/A` without brackets.
    pub is_bare: bool,
    pub help: &'static str,
    /// None for what only NVIDIA's driver knows.
    pub(super) reader: Option<fn(&Live) -> Answer>,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Line,
    Group(&'static [Field]),
    /// A group that shrinks to one `N/A` when none of its members has a value.
    OptionalGroup(&'static [Field]),
    Processes,
    ClockLevels,
    /// The retired pages, of which all count as double bit errors.
    Pages {
        double_bit: bool,
    },
    /// A list that is always empty, and what XML then holds.
    Empty(&'static str),
}

/// When a report has a row. NVIDIA's differs by driver and by GPU.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    Always,
    /// In `-q` only if `-d` names it.
    OnRequest,
    FromDriver(u32),
    BeforeDriver(u32),
    FromAmpere,
    BeforeAmpere,
}

/// A line of the report.
const fn line(label: &'static str, tag: &'static str, kind: Kind) -> Field {
    Field {
        names: "",
        is_public: false,
        label,
        tag,
        kind,
        shape: Shape::Line,
        shown: Shown::Always,
        section: "",
        is_bare: false,
        help: "Always N/A. It is accepted so that existing queries run.",
        reader: None,
    }
}

/// A field that only CSV has.
const fn csv(names: &'static str, kind: Kind) -> Field {
    line("", "", kind).csv(names)
}

const fn list(label: &'static str, tag: &'static str, shape: Shape) -> Field {
    Field { shape, ..line(label, tag, Kind::Text) }
}

const fn group(label: &'static str, tag: &'static str, members: &'static [Field]) -> Field {
    list(label, tag, Shape::Group(members))
}

impl Field {
    const fn csv(self, names: &'static str) -> Self {
        Self { names, is_public: true, ..self }
    }

    const fn private(self, names: &'static str) -> Self {
        Self { names, ..self }
    }

    const fn bare(self) -> Self {
        Self { is_bare: true, ..self }
    }

    const fn shown(self, shown: Shown) -> Self {
        Self { shown, ..self }
    }

    const fn section(self, section: &'static str) -> Self {
        Self { section, ..self }
    }

    const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    const fn read(self, reader: fn(&Live) -> Answer) -> Self {
        Self { reader: Some(reader), ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split_ascii_whitespace()
    }

    pub fn name(&self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    pub fn members(&self) -> &'static [Field] {
        match self.shape {
            Shape::Group(members) | Shape::OptionalGroup(members) => members,
            _ => &[],
        }
    }

    fn is_called(&self, name: &str) -> bool {
        self.names().any(|own| own.eq_ignore_ascii_case(name))
    }
}

/// The rows of the table that are in no group.
pub fn top() -> impl Iterator<Item = &'static Field> {
    TABLE.into_iter().flatten()
}

/// `fields` and all that they hold.
pub fn flattened(fields: impl IntoIterator<Item = &'static Field>) -> Vec<&'static Field> {
    let mut all = Vec::new();
    for field in fields {
        all.push(field);
        all.extend(flattened(field.members().iter().collect::<Vec<_>>()));
    }
    all
}

pub fn named(name: &str) -> Option<&'static Field> {
    fn find(fields: &'static [Field], name: &str) -> Option<&'static Field> {
        fields.iter().find_map(|field| {
            if field.is_called(name) { Some(field) } else { find(field.members(), name) }
        })
    }
    TABLE.into_iter().find_map(|part| find(part, name))
}

/// The words that `-d` takes.
pub fn sections() -> Vec<&'static str> {
    let mut words: Vec<_> = top().map(|field| field.section).filter(|s| !s.is_empty()).collect();
    words.sort_unstable();
    words.dedup();
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_fields_share_a_name() {
        for field in flattened(top()) {
            for name in field.names() {
                assert!(std::ptr::eq(named(name).unwrap(), field), "{name}");
            }
        }
    }

    #[test]
    fn a_public_field_has_its_own_help_if_it_is_read() {
        for field in flattened(top()).into_iter().filter(|field| field.is_public) {
            let is_stock = field.help == line("", "", Kind::Text).help;
            assert_eq!(is_stock, field.reader.is_none(), "{}", field.name());
        }
    }
}
