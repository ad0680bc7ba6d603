//! The totals for each value of each field.

use super::labels::LabelId;
use super::totals::{Call, Totals};
use crate::value::Value;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Once a field's values have taken about this many bytes, its new ones are added up together.
/// That is 2,000 short values. A request's id would otherwise take memory for every call.
const BUDGET: usize = 2_000_000;
const BYTES_PER_TOTALS: usize = 500;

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

/// Whether a range is inside another that has the same value, and one with the same row too.
#[derive(Clone, Copy, Default)]
pub struct Repeats {
    pub value: bool,
    pub row: bool,
}

impl ByField {
    pub fn add(
        &mut self,
        name: &'static str,
        value: &Value,
        row: LabelId,
        call: &Call,
        repeats: Repeats,
    ) {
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
        group.all.add(call, repeats.value);
        let totals = group.rows.entry(row).or_insert_with(|| {
            field.spent += BYTES_PER_TOTALS;
            Totals::default()
        });
        totals.add(call, repeats.row);
    }
}
