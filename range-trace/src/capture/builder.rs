//! Turns the calls that a backend gets into a [`Capture`].

use super::data::{Capture, Captured, Sample};
use crate::thread_number::thread_number;
use range_core::backend::{Fields, Kind, Metadata, Token, Values};
use range_report::event::set_field;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A token that no other captured range has.
pub fn new_token() -> Token {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    Token(NEXT.fetch_add(1, Relaxed))
}

/// One capture in progress.
pub struct Builder {
    ranges: Vec<Captured>,
    samples: Vec<Sample>,
    /// The index of each open range, by its token.
    open: HashMap<u64, usize>,
    /// Each thread's [`Captured::thread`], by its number in the process.
    threads: HashMap<u64, usize>,
    /// How many push/pop ranges each of those has open.
    depths: Vec<usize>,
}

impl Builder {
    pub fn new() -> Self {
        let threads = HashMap::from([(thread_number(), 0)]);
        let (ranges, samples, open) = Default::default();
        Self { ranges, samples, open, threads, depths: vec![0] }
    }

    /// Adds a range or a mark.
    pub fn begin(&mut self, site: &Metadata, values: &Values<'_>, Token(token): Token) {
        let thread = *self.threads.entry(thread_number()).or_insert_with(|| {
            self.depths.push(0);
            self.depths.len() - 1
        });
        let kind = site.kind();
        if kind != Kind::Mark {
            self.open.insert(token, self.ranges.len());
        }
        self.ranges.push(Captured {
            name: values.name().unwrap_or(site.name()).to_owned(),
            kind,
            depth: self.depths[thread],
            thread,
            domain: site.domain(),
            category: site.category(),
            color: site.color(),
            payload: values.payload(),
            args: values.args().map(|(name, value)| (name, value.to_owned())).collect(),
            fields: values.fields().map(|(name, value)| (name, value.into())).collect(),
            is_closed: kind == Kind::Mark,
        });
        self.depths[thread] += usize::from(kind == Kind::PushPop);
    }

    pub fn record(&mut self, Token(token): Token, fields: Fields<'_>) {
        let Some(&index) = self.open.get(&token) else { return };
        let known = &mut self.ranges[index].fields;
        fields.for_each(|(name, value)| set_field(known, name, value.into()));
    }

    pub fn sample(&mut self, site: &Metadata, values: &Values<'_>) {
        let (name, domain) = (values.name().unwrap_or(site.name()).to_owned(), site.domain());
        self.samples.extend(values.payload().map(|value| Sample { name, domain, value }));
    }

    /// A range that began before this capture is ignored.
    pub fn end(&mut self, Token(token): Token) {
        if let Some(index) = self.open.remove(&token) {
            let range = &mut self.ranges[index];
            range.is_closed = true;
            self.depths[range.thread] -= usize::from(range.kind == Kind::PushPop);
        }
    }

    /// The ranges that were open at a `fork` never end in the child, and nothing nests in them.
    pub fn forked(&mut self) {
        self.depths.fill(0);
    }

    pub fn finish(self) -> Capture {
        Capture { ranges: self.ranges, samples: self.samples }
    }
}
