//! The totals for each value of each field.
//!
//! A value's time must count once even where ranges with that value are nested. If the outer range
//! has the value already, the inner one adds no time. But the outer range may get the value only
//! later, by `nvtx_record!`. So the inner one leaves it a [`Credit`].

use super::call::{Contribution, Cost};
use super::labels::LabelId;
use super::totals::Totals;
use crate::event::{Fields, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Once the values of a field take about this many bytes, which is at 2,000 short values, the
/// lighter half are evicted into one row. A request's id would otherwise take memory for every
/// call.
const MAX_BYTES: usize = 2_000_000;
const BYTES_PER_TOTALS: usize = 500;

/// The size of the bit set that remembers which values have been evicted.
const EVICTED_BITS: usize = 1 << 20;

/// How many enclosing ranges are searched for the same value.
const MAX_LOOKBACK: usize = 128;

/// How many credits an open range keeps.
const MAX_CREDITS: usize = 32;

/// Time inside a range that has been added to a value of a field. If the range gets that value too
/// before it ends, it must not add that time again.
#[derive(Clone)]
pub struct Credit {
    field: (&'static str, Value),
    row: LabelId,
    /// What was added to the totals of the value, and to those of `row` under the value.
    nanos: [i64; 2],
}

/// A range that is open around the one that is added.
pub trait Enclosing {
    /// A number for the row of this range, if the range has this value.
    fn row_with(&self, field: &(&'static str, Value)) -> Option<u32>;

    fn credits(&mut self) -> &mut Vec<Credit>;
}

/// The totals of the ranges that have one value, together and for each row.
#[derive(Clone, Default)]
pub struct ValueTotals {
    pub all: Totals,
    pub rows: BTreeMap<LabelId, Totals>,
}

#[derive(Clone, Default)]
pub struct Field {
    /// By the value's text.
    pub values: FxHashMap<String, ValueTotals>,
    pub others: ValueTotals,
    /// About how much memory `values` takes.
    bytes: usize,
    /// A bit for the hash of each value that has been evicted into `others`.
    evicted: Vec<u64>,
}

impl Field {
    /// The word of `evicted` and the bit in it that stand for this value.
    fn bit(text: &str) -> (usize, u64) {
        let hash = range_backend::hash(text);
        let hash = (hash ^ hash >> 32) as usize % EVICTED_BITS;
        (hash / 64, 1 << (hash % 64))
    }

    fn value(&mut self, text: &str) -> &mut ValueTotals {
        if self.bytes >= MAX_BYTES {
            self.keep_heavier_half();
        }
        if !self.values.contains_key(text) {
            self.bytes += BYTES_PER_TOTALS + text.len();
            let (word, bit) = Self::bit(text);
            let mut new = ValueTotals::default();
            // If the value was evicted before, its earlier calls are among the others.
            new.all.is_estimated = self.evicted.get(word).is_some_and(|word| word & bit != 0);
            self.values.insert(text.into(), new);
        }
        self.values.get_mut(text).expect("it has been inserted")
    }

    #[cold]
    fn keep_heavier_half(&mut self) {
        let mut values = Vec::from_iter(self.values.drain());
        let weight = |value: &ValueTotals| value.all.time.max(value.all.gpu());
        values.sort_unstable_by(|a, b| (weight(&a.1), &b.0).cmp(&(weight(&b.1), &a.0)));
        self.evicted.resize(EVICTED_BITS / 64, 0);
        self.bytes = 0;
        // The heaviest is kept, whatever it takes.
        while let Some((text, value)) = values.pop_if(|_| self.bytes < MAX_BYTES / 2) {
            self.bytes += BYTES_PER_TOTALS * (1 + value.rows.len()) + text.len();
            self.values.insert(text, value);
        }
        self.bytes = self.bytes.min(MAX_BYTES * 3 / 4);
        for (text, value) in values {
            let (word, bit) = Self::bit(&text);
            self.evicted[word] |= bit;
            self.others.all.merge(&value.all);
            for (&row, totals) in &value.rows {
                self.others.rows.entry(row).or_default().merge(totals);
            }
        }
    }
}

#[derive(Clone, Default)]
pub struct ByField {
    pub fields: BTreeMap<&'static str, Field>,
    /// A buffer for the text of a value.
    text: String,
}

impl ByField {
    /// Adds a call to the totals of each of its fields' values.
    ///
    /// The call's row comes both as [`Enclosing`] numbers it and as a label. `credits` are what the
    /// ranges inside the call have added, and `outer` has the ranges that the call was inside.
    #[inline(never)]
    pub fn add(
        &mut self,
        fields: &Fields,
        (row_number, row): (u32, LabelId),
        call: &Contribution,
        mut credits: Vec<Credit>,
        outer: &mut [impl Enclosing],
    ) {
        for field in fields {
            // Each pair has what concerns the value, and then what concerns this row under it.
            let mut is_nested = [false; 2];
            for other in
                outer.iter().rev().take(MAX_LOOKBACK).filter_map(|range| range.row_with(field))
            {
                is_nested = [true, is_nested[1] || other == row_number];
            }
            let mut had_already = [0_i64; 2];
            for inside in credits.iter().filter(|inside| inside.field == *field) {
                had_already[0] = had_already[0].saturating_add(inside.nanos[0]);
                let of_row = if inside.row == row { inside.nanos[1] } else { 0 };
                had_already[1] = had_already[1].saturating_add(of_row);
            }
            let mut totals = self.totals(field.0, &field.1, row);
            let nanos = [0, 1].map(|at| totals[at].add_once(call, is_nested[at], had_already[at]));
            if !outer.is_empty() {
                credits.push(Credit { field: field.clone(), row, nanos });
            }
        }
        if let Some(parent) = outer.last_mut() {
            add_to_parent(credits, parent.credits());
        }
    }

    /// Adds a cost to the totals of a value, and to those of one row under it. `is_new` says
    /// of each whether it has yet to get this cost.
    pub fn add_cost(
        &mut self,
        (name, value): &(&'static str, Value),
        row: LabelId,
        is_new: [bool; 2],
        cost: Cost,
        is_own: bool,
    ) {
        for (totals, is_new) in self.totals(name, value, row).into_iter().zip(is_new) {
            totals.add_cost(if is_new { cost } else { Cost::default() }, is_own);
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
        if !field.value(&self.text).rows.contains_key(&row) {
            field.bytes += BYTES_PER_TOTALS;
        }
        let ValueTotals { all, rows } =
            field.values.get_mut(&self.text).expect("`value` has inserted it");
        let totals = rows.entry(row).or_default();
        totals.is_estimated = all.is_estimated;
        [all, totals]
    }
}

fn add_to_parent(credits: Vec<Credit>, to: &mut Vec<Credit>) {
    for new in credits {
        let has_room = to.len() < MAX_CREDITS;
        match to.iter_mut().find(|old| old.row == new.row && old.field == new.field) {
            Some(old) => old.nanos = [0, 1].map(|at| old.nanos[at].saturating_add(new.nanos[at])),
            None if has_room => to.push(new),
            None => {}
        }
    }
}
