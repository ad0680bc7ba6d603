//! The totals for each value of each field.

use super::frame::{Counted, Frame};
use super::labels::LabelId;
use super::totals::{Call, Totals};
use crate::event::{Fields, set_field};
use crate::pairing::Open;
use crate::value::Value;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Once a field's values have taken about this many bytes, its new ones are added up together.
/// That is 2,000 short values. A request's id would otherwise take memory for every call.
const BUDGET: usize = 2_000_000;
const BYTES_PER_TOTALS: usize = 500;

/// How far out a range looks for another with the same value.
const NEAREST: usize = 128;

/// How many of the values inside it a range remembers.
const MOST_COUNTED: usize = 32;

/// The ranges that have one value.
#[derive(Clone, Default)]
pub struct Group {
    pub all: Totals,
    pub rows: BTreeMap<LabelId, Totals>,
}

#[derive(Clone, Default)]
pub struct Field {
    /// By the value's text.
    pub groups: FxHashMap<String, Group>,
    pub others: Group,
    spent: usize,
}

#[derive(Clone, Default)]
pub struct ByField {
    pub fields: BTreeMap<&'static str, Field>,
    text: String,
}

impl ByField {
    /// Adds a range that has ended to each of its values. `outer` has those that it was inside.
    #[inline(never)]
    pub fn add_range<T>(
        &mut self,
        frame: &Frame,
        recorded: &Fields,
        call: Call,
        outer: &mut [Open<T>],
    ) where
        Open<T>: AsMut<Frame>,
    {
        let row = frame.place.row as LabelId;
        let mut counted = frame.extras.as_ref().map_or(Vec::new(), |extras| extras.counted.clone());
        let mut fields = Cow::Borrowed(&frame.values().fields);
        recorded.iter().for_each(|(name, value)| set_field(fields.to_mut(), name, value.clone()));
        for field in fields.iter() {
            // Each pair has what concerns the value, and then what concerns this row under it.
            let (mut is_repeat, mut had_already) = ([false; 2], [0; 2]);
            for range in outer.iter_mut().rev().take(NEAREST) {
                if range.recorded.contains(field) || range.as_mut().values().fields.contains(field)
                {
                    is_repeat = [true, is_repeat[1] || range.as_mut().place.row == frame.place.row];
                }
            }
            for inside in counted.iter().filter(|inside| inside.field == *field) {
                had_already[0] += inside.nanos[0];
                had_already[1] += if inside.row == row { inside.nanos[1] } else { 0 };
            }
            let mut totals = self.totals(field.0, &field.1, row);
            let nanos = [0, 1].map(|at| totals[at].add_once(&call, is_repeat[at], had_already[at]));
            if !outer.is_empty() {
                counted.push(Counted { field: field.clone(), row, nanos });
            }
        }
        if let Some(parent) = outer.last_mut().filter(|_| !counted.is_empty()) {
            hand_up(counted, &mut parent.as_mut().extras.get_or_insert_default().counted);
        }
    }

    /// The totals of a value, and those of one row under it.
    fn totals(&mut self, name: &'static str, value: &Value, row: LabelId) -> [&mut Totals; 2] {
        self.text.clear();
        _ = match value {
            Value::Text(text) => self.text.write_str(text),
            other => write!(self.text, "{other}"),
        };
        let field = self.fields.entry(name).or_default();
        if field.spent < BUDGET && !field.groups.contains_key(&self.text) {
            field.spent += BYTES_PER_TOTALS + self.text.len();
            field.groups.insert(self.text.clone(), Group::default());
        }
        let group = field.groups.get_mut(&self.text);
        let group = group.filter(|group| field.spent < 2 * BUDGET || group.rows.contains_key(&row));
        let group = group.unwrap_or(&mut field.others);
        let totals = group.rows.entry(row).or_insert_with(|| {
            field.spent += BYTES_PER_TOTALS;
            Totals::default()
        });
        [&mut group.all, totals]
    }
}

fn hand_up(counted: Vec<Counted>, to: &mut Vec<Counted>) {
    for new in counted {
        let has_room = to.len() < MOST_COUNTED;
        match to.iter_mut().find(|old| old.row == new.row && old.field == new.field) {
            Some(old) => old.nanos = [0, 1].map(|at| old.nanos[at] + new.nanos[at]),
            None if has_room => to.push(new),
            None => {}
        }
    }
}
