//! Turns one thread's ranges, which another tool gave as times, into pushes and pops.

use crate::event::{ThreadKey, Time};
use crate::read::receiver::{Phase, Receiver, Stored};
use crate::value::Value;

/// Tools round their times, so a range may outlast the one around it by this many nanoseconds.
const ROUNDING: u64 = 1000;

/// The end of a range that has none.
pub const NEVER: Time = Time::MAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A range that nests if its times allow.
    Nested,
    StartEnd,
    Mark,
    Counter,
}

/// A whole range, a mark, or the samples of a counter.
pub struct Item {
    pub shape: Shape,
    pub thread: ThreadKey,
    pub began: Time,
    pub ended: Time,
    pub name: Box<str>,
    pub category: Option<Box<str>>,
    pub args: Vec<(Box<str>, Value)>,
}

pub struct Nester<'a, 'b> {
    receiver: &'a mut Receiver<'b>,
    thread: ThreadKey,
    /// When each open range ends, the innermost last.
    ends: Vec<Time>,
}

impl<'a, 'b> Nester<'a, 'b> {
    pub fn new(receiver: &'a mut Receiver<'b>, thread: ThreadKey) -> Self {
        Self { receiver, thread, ends: Vec::new() }
    }

    /// Items come in the order that they began, the longer first. `id` differs for each.
    pub fn add(&mut self, item: &Item, id: u64) {
        let Item { began, ended, .. } = *item;
        self.pop_while(began, |end| end <= began);
        let args = item.args.iter().map(|(name, value)| (&**name, value.clone())).collect();
        let stored = Stored {
            name: &item.name,
            category: item.category.as_deref(),
            args,
            ..Stored::default()
        };
        let outlasts = |end: Time| ended.saturating_sub(end) > ROUNDING;
        if item.shape == Shape::Nested {
            // A range that overlaps this one only by rounding came before it.
            self.pop_while(began, |end| outlasts(end) && end - began <= ROUNDING);
        }
        let outer_end = self.ends.last().copied().unwrap_or(NEVER);
        match item.shape {
            Shape::Mark => self.send(Phase::Mark, began, stored),
            Shape::Counter => self.send_samples(began, &stored),
            Shape::Nested if !outlasts(outer_end) => {
                self.send(Phase::Push, began, stored);
                self.ends.push(ended.min(outer_end));
            }
            Shape::Nested | Shape::StartEnd => {
                self.send(Phase::Start(id), began, stored);
                if ended != NEVER {
                    self.send(Phase::End(id), ended, Stored::default());
                }
            }
        }
    }

    pub fn finish(mut self) {
        self.pop_while(NEVER, |end| end != NEVER);
    }

    /// Ends the innermost ranges that `is_over`, no later than `latest`.
    fn pop_while(&mut self, latest: Time, is_over: impl Fn(Time) -> bool) {
        while let Some(end) = self.ends.pop_if(|end| is_over(*end)) {
            self.send(Phase::Pop, end.min(latest), Stored::default());
        }
    }

    /// Each arg of a counter is a series.
    fn send_samples(&mut self, time: Time, stored: &Stored<'_>) {
        for (series, value) in &stored.args {
            let suffix = if *series == "value" { String::new() } else { format!(" {series}") };
            let (name, args) = (stored.name.to_owned() + &suffix, vec![("payload", value.clone())]);
            self.send(Phase::Counter, time, Stored { name: &name, args, ..Stored::default() });
        }
    }

    fn send(&mut self, phase: Phase, time: Time, stored: Stored<'_>) {
        self.receiver.event(phase, self.thread, time, stored);
    }
}
