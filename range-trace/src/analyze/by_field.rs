//! The totals for each value of each field.

use super::call::Call;
use super::labels::LabelId;
use super::totals::Totals;
use crate::event::{Fields, set_field};
use crate::value::Value;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Once a field's values have taken about this many bytes, the lighter half are added up together.
/// That is at 2,000 short values. A request's id would otherwise take memory for every call.
const BUDGET: usize = 2_000_000;
const BYTES_PER_TOTALS: usize = 500;

/// How many bits remember the values that have gone.
const GONE_BITS: usize = 1 << 20;

/// How far out a range looks for another with the same value.
const NEAREST: usize = 128;

/// How many of the values inside it a range remembers.
const MOST_COUNTED: usize = 32;

/// Time inside a range that has been added to a value of a field. If the range gets that value too
/// before it ends, it must not add that time again.
#[derive(Clone)]
pub struct Counted {
    field: (&'static str, Value),
    row: LabelId,
    /// What was added to the value, and to this row under it.
    nanos: [i64; 2],
}

/// A range that is open around the one that is added.
pub trait Enclosing {
    /// A number for its row, if it has this value.
    fn row_with(&self, field: &(&'static str, Value)) -> Option<u32>;

    fn counted(&mut self) -> &mut Vec<Counted>;
}

/// The ranges that have one value.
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
    spent: usize,
    /// A bit for the hash of each value that has gone into `others`.
    gone: Vec<u64>,
}

impl Field {
    /// Where `gone` has the bit of this value.
    fn bit(text: &str) -> (usize, u64) {
        let hash = range_backend::hash(text);
        let hash = (hash ^ hash >> 32) as usize % GONE_BITS;
        (hash / 64, 1 << (hash % 64))
    }

    fn value(&mut self, text: &str) -> &mut ValueTotals {
        if self.spent >= BUDGET {
            self.keep_heavier_half();
        }
        if !self.values.contains_key(text) {
            self.spent += BYTES_PER_TOTALS + text.len();
            let (word, bit) = Self::bit(text);
            let mut new = ValueTotals::default();
            // Its earlier calls may be among the others.
            new.all.is_estimated = self.gone.get(word).is_some_and(|word| word & bit != 0);
            self.values.insert(text.into(), new);
        }
        self.values.get_mut(text).expect("it has been inserted")
    }

    #[cold]
    fn keep_heavier_half(&mut self) {
        let mut values = Vec::from_iter(self.values.drain());
        let weight = |value: &ValueTotals| value.all.time.max(value.all.gpu);
        values.sort_unstable_by(|a, b| (weight(&a.1), &b.0).cmp(&(weight(&b.1), &a.0)));
        self.gone.resize(GONE_BITS / 64, 0);
        self.spent = 0;
        // The heaviest is kept, whatever it takes.
        while let Some((text, value)) = values.pop_if(|_| self.spent < BUDGET / 2) {
            self.spent += BYTES_PER_TOTALS * (1 + value.rows.len()) + text.len();
            self.values.insert(text, value);
        }
        self.spent = self.spent.min(BUDGET * 3 / 4);
        for (text, value) in values {
            let (word, bit) = Self::bit(&text);
            self.gone[word] |= bit;
            self.others.all.absorb(&value.all);
            value
                .rows
                .iter()
                .for_each(|(&row, totals)| self.others.rows.entry(row).or_default().absorb(totals));
        }
    }
}

#[derive(Clone, Default)]
pub struct ByField {
    pub fields: BTreeMap<&'static str, Field>,
    text: String,
}

impl ByField {
    /// Adds a call to each of its values: those that it began with, and those recorded later.
    ///
    /// Its row comes as [`Enclosing`] numbers it, and as a label. `counted` is what the ranges inside it
    /// have added, and `outer` has the ranges that it was inside.
    #[inline(never)]
    pub fn add(
        &mut self,
        [first, recorded]: [&Fields; 2],
        (row_number, row): (u32, LabelId),
        call: &Call,
        mut counted: Vec<Counted>,
        outer: &mut [impl Enclosing],
    ) {
        let mut fields = Cow::Borrowed(first);
        recorded.iter().for_each(|(name, value)| set_field(fields.to_mut(), name, value.clone()));
        for field in fields.iter() {
            // Each pair has what concerns the value, and then what concerns this row under it.
            let mut is_repeat = [false; 2];
            for other in outer.iter().rev().take(NEAREST).filter_map(|range| range.row_with(field))
            {
                is_repeat = [true, is_repeat[1] || other == row_number];
            }
            let mut had_already = [0_i64; 2];
            for inside in counted.iter().filter(|inside| inside.field == *field) {
                had_already[0] = had_already[0].saturating_add(inside.nanos[0]);
                had_already[1] = had_already[1].saturating_add(if inside.row == row {
                    inside.nanos[1]
                } else {
                    0
                });
            }
            let mut totals = self.totals(field.0, &field.1, row);
            let nanos = [0, 1].map(|at| totals[at].add_once(call, is_repeat[at], had_already[at]));
            if !outer.is_empty() {
                counted.push(Counted { field: field.clone(), row, nanos });
            }
        }
        if let Some(parent) = outer.last_mut() {
            add_to_parent(counted, parent.counted());
        }
    }

    /// Adds work on the GPU to a value, and to one row under it, unless those have had it already.
    pub fn add_gpu(
        &mut self,
        (name, value): &(&'static str, Value),
        row: LabelId,
        is_new: [bool; 2],
        nanos: u64,
        is_own: bool,
    ) {
        for (totals, is_new) in self.totals(name, value, row).into_iter().zip(is_new) {
            totals.add_gpu(if is_new { nanos } else { 0 }, is_own);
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
            field.spent += BYTES_PER_TOTALS;
        }
        let ValueTotals { all, rows } =
            field.values.get_mut(&self.text).expect("`value` has seen to that");
        let totals = rows.entry(row).or_default();
        totals.is_estimated = all.is_estimated;
        [all, totals]
    }
}

fn add_to_parent(counted: Vec<Counted>, to: &mut Vec<Counted>) {
    for new in counted {
        let has_room = to.len() < MOST_COUNTED;
        match to.iter_mut().find(|old| old.row == new.row && old.field == new.field) {
            Some(old) => old.nanos = [0, 1].map(|at| old.nanos[at].saturating_add(new.nanos[at])),
            None if has_room => to.push(new),
            None => {}
        }
    }
}
