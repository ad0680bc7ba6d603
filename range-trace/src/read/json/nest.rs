//! Turns ranges that another tool gave as times into pushes and pops. No range's times change.

use crate::event::{ThreadKey, Time};
use crate::read::receiver::{Phase, Receiver, Stored};
use crate::value::Value;
use std::cmp::Reverse;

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

/// A beginning or an end of the item with this index.
struct Step {
    /// Its time, or that of its thread's step before it if that is later.
    turn: Time,
    item: usize,
    phase: Phase,
}

/// Sends the events of all threads in the order of their times.
pub fn send(mut items: Vec<Item>, receiver: &mut Receiver<'_>) {
    items.sort_by_key(|item| (item.thread, item.began, Reverse(item.ended)));
    let mut nester = Nester { items: &items, steps: Vec::new(), open: Vec::new(), turn: 0 };
    for (index, item) in items.iter().enumerate() {
        nester.add(index);
        if items.get(index + 1).is_none_or(|next| next.thread != item.thread) {
            nester.finish_thread();
        }
    }
    nester.steps.sort_by_key(|step| step.turn);
    for Step { item, phase, .. } in nester.steps {
        let Item { thread, began, ended, ref name, ref category, ref args, .. } = items[item];
        let args = args.iter().map(|(name, value)| (&**name, value.clone()));
        match phase {
            Phase::Pop | Phase::End(_) => receiver.event(phase, thread, ended, Stored::default()),
            // Each arg of a counter is a series.
            Phase::Counter => args.for_each(|(series, value)| {
                let name =
                    if series == "value" { name.to_string() } else { format!("{name} {series}") };
                let stored =
                    Stored { name: &name, args: vec![("payload", value)], ..Stored::default() };
                receiver.event(phase, thread, began, stored);
            }),
            _ => {
                let stored = Stored {
                    name,
                    category: category.as_deref(),
                    args: args.collect(),
                    ..Stored::default()
                };
                receiver.event(phase, thread, began, stored);
            }
        }
    }
}

struct Nester<'a> {
    items: &'a [Item],
    steps: Vec<Step>,
    /// The thread's open push/pop ranges, the innermost last.
    open: Vec<usize>,
    turn: Time,
}

impl Nester<'_> {
    /// A thread's items come in the order that they began, the longer first.
    fn add(&mut self, index: usize) {
        let Item { shape, began, ended, .. } = self.items[index];
        // A range that overlaps this one only by rounding, and is more before it than around it, came before it.
        let came_before = |end: Time| {
            let overlap = end - began;
            shape == Shape::Nested && overlap <= ROUNDING && overlap < ended.saturating_sub(end)
        };
        self.pop_while(|end| end <= began || came_before(end));
        let outer_end = self.open.last().map_or(NEVER, |&outer| self.items[outer].ended);
        match shape {
            Shape::Mark => self.step(index, Phase::Mark, began),
            Shape::Counter => self.step(index, Phase::Counter, began),
            Shape::Nested if ended.saturating_sub(outer_end) <= ROUNDING => {
                self.step(index, Phase::Push, began);
                self.open.push(index);
            }
            Shape::Nested | Shape::StartEnd => {
                self.step(index, Phase::Start(index as u64), began);
                let end = Step {
                    turn: ended.max(self.turn),
                    item: index,
                    phase: Phase::End(index as u64),
                };
                self.steps.extend((ended != NEVER).then_some(end));
            }
        }
    }

    fn finish_thread(&mut self) {
        self.pop_while(|end| end != NEVER);
        self.open.clear();
        self.turn = 0;
    }

    /// Ends the innermost ranges that `is_over`. One may end just after the range around it.
    fn pop_while(&mut self, is_over: impl Fn(Time) -> bool) {
        while let Some(index) = self.open.pop_if(|&mut index| is_over(self.items[index].ended)) {
            self.step(index, Phase::Pop, self.items[index].ended);
        }
    }

    fn step(&mut self, item: usize, phase: Phase, time: Time) {
        self.turn = self.turn.max(time);
        self.steps.push(Step { turn: self.turn, item, phase });
    }
}
