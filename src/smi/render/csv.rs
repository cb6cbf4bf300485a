//! `--query-gpu` and its like.

use super::{csv_cell, csv_name};
use crate::smi::{
    fields::{Column, Field, Query},
    source::Round,
    value::{Answer, Kind, Missing, Style},
};

#[derive(Clone, Debug)]
pub struct Csv {
    pub query: &'static Query,
    pub columns: Vec<Column>,
    pub has_header: bool,
    pub has_units: bool,
}

impl Csv {
    pub fn header(&self) -> String {
        let title = |column: &Column| match column.field.kind.unit() {
            Some(unit) => format!("{} [{unit}]", column.name),
            None => column.name.into(),
        };
        if self.has_header { row(self.columns.iter().map(title)) } else { String::new() }
    }

    pub fn rows(&self, round: &Round) -> String {
        let mut text = String::new();
        for gpu in &round.gpus {
            for values in (self.query.rows)(&**gpu) {
                text += &row(self.columns.iter().map(|column| match column.place {
                    Some(place) => self.cell(column.field, &values[place]),
                    None => self.cell(column.field, &gpu.read(column.field)),
                }));
            }
        }
        text
    }

    fn cell(&self, field: &Field, reading: &Answer) -> String {
        let style = if self.has_units { Style::Csv } else { Style::CsvWithoutUnits };
        match reading {
            Ok(value) if field.kind == Kind::Text => csv_name(&field.kind.write(value, style)),
            Ok(value) => csv_cell(&field.kind.write(value, style)),
            Err(Missing::UNSUPPORTED) if field.is_bare => "N/A".into(),
            Err(missing) => format!("[{missing}]"),
        }
    }
}

fn row(cells: impl Iterator<Item = String>) -> String {
    cells.collect::<Vec<_>>().join(", ") + "\n"
}
