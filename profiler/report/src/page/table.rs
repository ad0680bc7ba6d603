//! The rows of a page, and their cells.

use crate::diff::Change;
use crate::summary::{Key, Measure, Row, key};
use crate::tables::columns::{Column, Columns};
use crate::tables::text::{Remarks, Title, file_and_line};
use crate::tables::{change_cells, change_remark, change_titles};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::time::Duration;

pub const SHARE: &str = "share";

/// Numbers the rows, so that a name has the same number in every view.
#[derive(Default)]
pub struct Rows<'a> {
    pub all: Vec<&'a Row>,
    indices: FxHashMap<(Key<'a>, bool), usize>,
}

impl<'a> Rows<'a> {
    pub fn new(first: impl Iterator<Item = &'a Row>) -> Self {
        let mut rows = Self::default();
        first.for_each(|row| _ = rows.index(row));
        rows
    }

    /// A row with a new name is added.
    pub fn index(&mut self, row: &'a Row) -> usize {
        *self.indices.entry((key(row), row.is_heading)).or_insert_with(|| {
            self.all.push(row);
            self.all.len() - 1
        })
    }

    /// The index of each row, by the id that a waterfall has for it.
    pub fn by_id(&self) -> FxHashMap<usize, usize> {
        let id = |(at, row): (usize, &&Row)| Some((row.single_calls.as_ref()?.id, at));
        self.all.iter().enumerate().filter_map(id).collect()
    }
}

/// Each list has an item for each row, except that a column may end early.
#[derive(Default, Serialize)]
pub struct Table {
    names: Vec<String>,
    places: Vec<String>,
    remarks: Vec<String>,
    columns: Vec<Cells>,
}

#[derive(Serialize)]
struct Cells {
    title: &'static str,
    cells: Vec<String>,
}

impl Table {
    fn new(rows: &[&Row], remarks: Vec<String>, columns: Vec<Cells>) -> Self {
        let names = rows.iter().map(|row| Title(row).to_string()).collect();
        let places =
            rows.iter().map(|row| row.source.map(file_and_line).unwrap_or_default()).collect();
        Self { names, places, remarks, columns }
    }

    fn with_columns(rows: &[&Row], wanted: &[Column], wall: Duration) -> Self {
        let cells = |column: Column| {
            let cell = |row: &&Row| match column {
                Column::CpuSelf | Column::Allocations | Column::Bytes => column.cell(row, wall),
                _ if row.is_heading && row.calls == 0 => "-".into(),
                _ => column.cell(row, wall),
            };
            let cells = rows.iter().map(|row| cell(row).trim().into());
            Cells { title: column.title(), cells: cells.collect() }
        };
        let columns = Columns::of(wanted, rows.iter().copied()).0.into_iter().map(cells);
        let remarks = rows.iter().map(|row| Remarks(row).to_string().trim().into());
        Self::new(rows, remarks.collect(), columns.collect())
    }

    /// `shares` are those of the first rows.
    pub fn of_rows(rows: &[&Row], shares: impl Iterator<Item = f64>, wall: Duration) -> Self {
        let mut table = Self::with_columns(rows, &Column::all_but(Column::Wall), wall);
        let cells = Vec::from_iter(shares.map(|share| format!("{:.1}%", 100.0 * share)));
        table.columns.splice(..0, (!cells.is_empty()).then_some(Cells { title: SHARE, cells }));
        table
    }

    pub fn of_kernels(kernels: &[Row]) -> Self {
        use Column::*;
        Self::with_columns(&Vec::from_iter(kernels), &[Calls, Gpu, Mean, Max], Duration::ZERO)
    }

    /// The first rows are those of the changes.
    pub fn of_changes(rows: &[&Row], changes: &[Change<'_>], measure: Measure) -> Self {
        let titles = change_titles(changes, measure).into_iter();
        let mut columns = Vec::from_iter(titles.map(|title| Cells { title, cells: Vec::new() }));
        for change in changes {
            let cells = columns.iter_mut().zip(change_cells(change, measure));
            cells.for_each(|(column, cell)| column.cells.push(cell));
        }
        // A column is known by its title, and the change in GPU time comes last.
        if let Some(second) = columns.iter_mut().filter(|column| column.title == "change").nth(1) {
            second.title = "gpu change";
        }
        let remark = |change| change_remark(change, measure).map(|remark| format!("({remark})"));
        let remarks = changes.iter().map(|change| remark(change).unwrap_or_default());
        Self::new(rows, remarks.collect(), columns)
    }

    pub fn titles(&self) -> impl Iterator<Item = &'static str> {
        self.columns.iter().map(|column| column.title)
    }
}
