//! Turns ranges that another tool gave as times into pushes and pops. No range's times change.
//!
//! A range that fits inside the one around it on its thread is a push/pop range. Any other becomes a
//! start/end range.

use super::spool::Offset;
use crate::read::record::Phase;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::iter;

/// Tools round their times, so a range may outlast the one around it by this many nanoseconds.
const ROUNDING: i64 = 1000;

/// The end of a range that has none.
pub const NEVER: i64 = i64::MAX;

/// One event of another tool's. A file has millions, and all of them are in memory at once.
#[derive(Clone, Copy)]
pub struct Item {
    /// In nanoseconds, by the tool's own clock.
    pub time: i64,
    /// A number for its thread.
    pub thread: u32,
    pub text: Offset,
    pub kind: Kind,
}

const _: () = assert!(size_of::<Item>() <= 32);

#[derive(Clone, Copy)]
pub enum Kind {
    /// A range in one event.
    Whole {
        ended: i64,
    },
    /// A beginning that has found its end. An async range may not nest.
    Paired {
        ended: i64,
        /// The text of the end, if that has args.
        end_text: Option<Offset>,
        may_nest: bool,
    },
    /// A beginning that has not. Its end has the same `link`, and the same `name` unless that is zero.
    Begin {
        link: u64,
        name: u32,
        may_nest: bool,
    },
    End {
        link: u64,
        name: u32,
        has_args: bool,
    },
    Mark,
    Counter,
}

impl Kind {
    /// Whether it is a range that becomes push/pop if its times allow.
    pub fn may_nest(self) -> bool {
        match self {
            Self::Paired { may_nest, .. } | Self::Begin { may_nest, .. } => may_nest,
            other => matches!(other, Self::Whole { .. }),
        }
    }
}

impl Item {
    /// Orders events that have the same times. A tool writes a whole range when it ends, so of two such
    /// ranges the later in the file is the outer.
    pub fn tie_breaker(&self) -> i64 {
        match self.kind {
            Kind::Paired { .. } | Kind::Begin { .. } | Kind::End { .. } => self.text.0.get().into(),
            Kind::Whole { .. } | Kind::Mark | Kind::Counter => -i64::from(self.text.0.get()),
        }
    }

    fn ended(&self) -> i64 {
        if let Kind::Whole { ended } | Kind::Paired { ended, .. } = self.kind {
            ended
        } else {
            NEVER
        }
    }
}

/// The beginning or the end of a range, or an instant.
pub struct Step {
    pub phase: Phase,
    pub thread: u32,
    pub time: i64,
    /// An end has no text, because its args go to its beginning, as `end_text`.
    pub text: Option<Offset>,
    pub end_text: Option<Offset>,
    /// What steps are ordered by: `time`, or that of the thread's step before if that is later.
    turn: i64,
}

/// The steps of all threads, in the order of time.
pub fn steps(items: &mut [Item]) -> impl Iterator<Item = Step> {
    items.sort_unstable_by_key(|item| {
        (item.thread, item.time, Reverse(item.ended()), item.tie_breaker())
    });
    let threads = items.chunk_by(|a, b| a.thread == b.thread);
    let mut threads = Vec::from_iter(threads.map(|items| Nester::new(items).peekable()));
    let firsts = threads
        .iter_mut()
        .enumerate()
        .filter_map(|(at, steps)| Some(Reverse((steps.peek()?.turn, at))));
    let mut turns = BinaryHeap::from_iter(firsts);
    iter::from_fn(move || {
        let Reverse((_, at)) = turns.pop()?;
        let step = threads[at].next();
        turns.extend(threads[at].peek().map(|next| Reverse((next.turn, at))));
        step
    })
}

/// Gives the steps of one thread.
struct Nester<'a> {
    /// In the order that they began, the longer first.
    items: &'a [Item],
    next: usize,
    /// The open push/pop ranges, the innermost last.
    stack: Vec<usize>,
    /// The steps that have been worked out, each with the index of its item.
    queue: VecDeque<(Step, usize)>,
    /// The turn and the index of each open start/end range that has an end.
    ends: BinaryHeap<Reverse<(i64, usize)>>,
    turn: i64,
}

impl<'a> Nester<'a> {
    fn new(items: &'a [Item]) -> Self {
        let (stack, queue, ends) = Default::default();
        Self { items, next: 0, stack, queue, ends, turn: i64::MIN }
    }

    fn add(&mut self, index: usize) {
        let item @ Item { time: began, kind, .. } = self.items[index];
        // A range that overlaps this one only by rounding, and lies more before it than around it, came before it.
        let came_before = |end: i64| {
            let overlap = end.saturating_sub(began);
            kind.may_nest() && overlap <= ROUNDING && overlap < item.ended().saturating_sub(end)
        };
        self.pop_while(|end| end <= began || came_before(end));
        let outer_end = self.stack.last().map_or(NEVER, |&outer| self.items[outer].ended());
        let phase = match kind {
            Kind::Mark => Phase::Mark,
            Kind::Counter => Phase::Counter,
            _ if kind.may_nest() && item.ended().saturating_sub(outer_end) <= ROUNDING => {
                self.stack.push(index);
                Phase::Push
            }
            _ => Phase::Start(item.text.0.get().into()),
        };
        self.turn = self.turn.max(began);
        let step = Step {
            phase,
            thread: item.thread,
            time: began,
            text: Some(item.text),
            end_text: if let Kind::Paired { end_text, .. } = kind { end_text } else { None },
            turn: self.turn,
        };
        self.queue.push_back((step, index));
    }

    /// Ends the innermost ranges whose end `is_over`. A range may end just after the one around it.
    fn pop_while(&mut self, is_over: impl Fn(i64) -> bool) {
        while let Some(index) = self.stack.pop_if(|&mut index| is_over(self.items[index].ended())) {
            self.turn = self.turn.max(self.items[index].ended());
            self.queue.push_back((self.end_of(index, Phase::Pop, self.turn), index));
        }
    }

    fn end_of(&self, index: usize, phase: Phase, turn: i64) -> Step {
        let item = &self.items[index];
        Step { phase, thread: item.thread, time: item.ended(), text: None, end_text: None, turn }
    }
}

impl Iterator for Nester<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        if self.queue.is_empty() && self.next < self.items.len() {
            self.add(self.next);
            self.next += 1;
        } else if self.queue.is_empty() {
            self.pop_while(|end| end != NEVER);
        }
        if let Some(&Reverse((turn, index))) = self.ends.peek()
            && self.queue.front().is_none_or(|(step, _)| turn <= step.turn)
        {
            self.ends.pop();
            return Some(self.end_of(
                index,
                Phase::End(self.items[index].text.0.get().into()),
                turn,
            ));
        }
        let (step, index) = self.queue.pop_front()?;
        let ended = self.items[index].ended();
        if matches!(step.phase, Phase::Start(_)) && ended != NEVER {
            self.ends.push(Reverse((ended.max(step.turn), index)));
        }
        Some(step)
    }
}
