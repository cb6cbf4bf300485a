//! The CSV queries. `--query-gpu` has a row for each GPU; the others have a list for each.

use std::fmt;

use super::{flattened, named, readers::*, top};
use crate::smi::source::Source;

pub struct Query {
    /// What follows `--query-`.
    pub name: &'static str,
    /// The GPU's fields that it takes, as its header spells them. `None` for all.
    borrowed: Option<&'static str>,
    own: &'static [Field],
    /// One GPU's rows, each with a value for every field of `own`.
    pub rows: fn(&dyn Source) -> Vec<Vec<Answer>>,
}

#[derive(Clone, Copy)]
pub struct Column {
    /// Its name in the header.
    pub name: &'static str,
    pub field: &'static Field,
    /// Its place in a row of the query, unless it is a field of the GPU.
    pub place: Option<usize>,
}

const WHICH_GPU: Option<&str> = Some("timestamp gpu_name gpu_bus_id gpu_serial gpu_uuid");
const NO_ACCOUNTING: &str = "Accounting is always disabled, so there are no rows.";

#[rustfmt::skip]
pub static QUERIES: [Query; 6] = [
    Query { name: "gpu", borrowed: None, own: &[], rows: |_| vec![vec![]] },
    Query { name: "compute-apps", borrowed: WHICH_GPU, rows: compute_apps, own: &[
        csv("pid", Count).help("The id of a process that runs compute work on the GPU."),
        csv("process_name name", Text).help("The program, as it was invoked."),
        csv("used_gpu_memory used_memory", Mebibytes).help("What it holds of the GPU's memory."),
    ] },
    Query { name: "supported-clocks", borrowed: WHICH_GPU, rows: supported_clocks, own: &[
        csv("memory mem", MEGAHERTZ).help("A level of the memory clock."),
        csv("graphics gr", MEGAHERTZ).help("A level of the graphics clock that goes with it."),
    ] },
    Query { name: "retired-pages", borrowed: WHICH_GPU, rows: retired_pages, own: &[
        csv("retired_pages.address", Hex(16)).help("A page that errors have taken out of use."),
        csv("retired_pages.timestamp", Text),
        csv("retired_pages.cause", Text).help("Every page counts as a double bit error."),
    ] },
    Query { name: "accounted-apps", borrowed: WHICH_GPU, rows: |_| vec![], own: &[
        csv("vgpu_instance", Text).help(NO_ACCOUNTING),
        csv("pid", Count).help(NO_ACCOUNTING),
        csv("gpu_utilization gpu_util", PERCENT).help(NO_ACCOUNTING),
        csv("mem_utilization mem_util", PERCENT).help(NO_ACCOUNTING),
        csv("max_memory_usage", Mebibytes).help(NO_ACCOUNTING),
        csv("time", Unit("ms")).help(NO_ACCOUNTING),
    ] },
    Query { name: "remapped-rows", own: &[], rows: |_| vec![vec![]], borrowed: Some(
        "timestamp gpu_name gpu_bus_id gpu_serial gpu_uuid remapped_rows.correctable \
         remapped_rows.uncorrectable remapped_rows.pending remapped_rows.failure",
    ) },
];

fn compute_apps(gpu: &dyn Source) -> Vec<Vec<Answer>> {
    // SGLang kills what is listed here, so a desktop's programs must not be.
    let computing = gpu.compute_processes().unwrap_or_default().into_iter();
    computing.map(|process| vec![is(process.pid), process.name, process.memory]).collect()
}

fn supported_clocks(gpu: &dyn Source) -> Vec<Vec<Answer>> {
    let pairs = |(memory, graphics): (u32, Vec<u32>)| {
        graphics.into_iter().map(move |graphics| vec![is(memory), is(graphics)])
    };
    match gpu.clock_levels() {
        Ok(levels) => levels.into_iter().flat_map(pairs).collect(),
        Err(missing) => vec![vec![Err(missing); 2]],
    }
}

fn retired_pages(gpu: &dyn Source) -> Vec<Vec<Answer>> {
    let row = |address, cause: &str| vec![address, Err(Missing::UNSUPPORTED), is(cause)];
    match gpu.retired_pages() {
        Ok(pages) => pages.into_iter().map(|page| row(is(page), "Double Bit ECC")).collect(),
        Err(why) => vec![row(Err(why), "Single Bit ECC"), row(Err(why), "Double Bit ECC")],
    }
}

impl Query {
    /// Every column that it can have.
    pub fn columns(&self) -> Vec<Column> {
        let of_gpu = |name, field| Column { name, field, place: None };
        let borrowed: Vec<_> = match self.borrowed {
            Some(names) => {
                names.split(' ').filter_map(|name| Some(of_gpu(name, named(name)?))).collect()
            }
            None => {
                let public = flattened(top()).into_iter().filter(|field| field.is_public);
                public.map(|field| of_gpu(field.name(), field)).collect()
            }
        };
        let own = self.own.iter().enumerate();
        let own =
            own.map(|(place, field)| Column { name: field.name(), field, place: Some(place) });
        borrowed.into_iter().chain(own).collect()
    }

    /// The columns that a list names, or the first name that is none of this query's.
    pub fn select<'a>(&self, list: &'a str) -> Result<Vec<Column>, &'a str> {
        let columns = self.columns();
        let find = |name: &'a str| {
            let is_it = |column: &&Column| {
                self.spellings(column).iter().any(|own| own.eq_ignore_ascii_case(name))
            };
            columns.iter().find(is_it).copied().ok_or(name)
        };
        list.split(',').map(str::trim).map(find).collect()
    }

    /// What a column may be called. `name` in a list of processes is not the GPU's.
    pub fn spellings(&self, column: &Column) -> Vec<&'static str> {
        if column.name == column.field.name() {
            column.field.names().collect()
        } else {
            vec![column.name]
        }
    }
}

impl fmt::Debug for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
