//! Decides which calls are *shed* while the collector is behind, or while futures come too quickly
//! to time. A shed call is counted, and not logged.
//!
//! That keeps every thread from waiting, and the calls exact. A request is shed whole or not at all,
//! so each range goes the way of the range around it. But the task of a connection, or `main`, is
//! around any number of requests. So once a range has grown large, those inside it each go their
//! own way.

use crate::memory::{Memory, Thread};
use crate::node::{Counting, Node, Position};
use crate::paths::SiteKey;
use crate::token;
use range_backend::{Token, Values};
use std::sync::atomic::Ordering::Relaxed;

/// The token of every future and start/end range that is shed.
pub const SHED: Token = Token::UNTRACKED;

/// A future with more polls than this is large. So is a call, or a poll, with more ranges inside it.
pub const MAX_POLLS: u32 = 64;
const MAX_INSIDE: u64 = 256;

/// What [`Node::whole_until`] is for a call that begins after this many timed calls.
#[inline]
pub fn whole_until(pushes: u64, values: &Values<'_>) -> u64 {
    if values.earlier_polls() > MAX_POLLS { 0 } else { pushes + MAX_INSIDE }
}

/// One thread, as it begins a range.
#[derive(Clone, Copy)]
pub struct Shedder<'a> {
    pub memory: &'a Memory,
    pub thread: &'a Thread,
}

impl Shedder<'_> {
    /// Whether the innermost call is a shed one.
    #[inline]
    pub fn is_inside_shed(self) -> bool {
        let position = self.thread.paths.position();
        let is_shed = |node: &Node| node.counting().is_shed();
        position.is_counted() && self.memory.node(position.node()).is_some_and(is_shed)
    }

    /// Whether a range that is no poll is shed whatever the collector's state, because its parent is.
    #[inline]
    pub fn has_shed_parent(self, values: &Values<'_>) -> bool {
        values.parent() == Some(SHED) || self.is_inside_shed()
    }

    /// Whether a range that is no poll is part of a request that is being timed.
    fn is_in_request(self, values: &Values<'_>) -> bool {
        let mut around = self.memory.upwards(self.thread.paths.position().node());
        match around.find(|node| !node.is_counted()) {
            Some(timed) => self.thread.pushes.load(Relaxed) < timed.whole_until.load(Relaxed),
            None => values.parent().is_some(),
        }
    }

    /// Whether a range that is no poll is shed, given that the collector is behind.
    pub fn sheds_while_behind(self, values: &Values<'_>) -> bool {
        !self.is_in_request(values) || self.memory.is_full()
    }

    /// Whether a future is shed because the thread's [pace](crate::pace) is too quick. As with short
    /// calls, one with a formatted name or fields is timed, because those decide its row.
    #[inline]
    pub fn sheds_for_pace(self, values: &Values<'_>, is_hot: impl FnOnce() -> bool) -> bool {
        let is_shed = self.thread.pace.is_shedding()
            && !(values.c_name().is_some() || values.has_fields())
            && !(self.thread.has_launched.load(Relaxed) || self.is_in_request(values))
            && is_hot();
        is_shed.then(|| self.thread.pace.add_shed()).is_some()
    }

    /// How a poll is counted, if it is shed. The first poll of a timed future is what begins it, and
    /// is never shed.
    #[inline]
    pub fn poll(self, values: &Values<'_>, is_behind: impl FnOnce() -> bool) -> Option<Counting> {
        match (values.future() == Some(SHED), values.earlier_polls()) {
            (true, 0) => Some(Counting::FirstPoll),
            (true, _) => Some(Counting::LaterPoll),
            (false, 0) => None,
            (false, polls) => (is_behind() && (polls > MAX_POLLS || self.memory.is_full()))
                .then_some(Counting::PollOfTimed),
        }
    }

    /// Counts a shed call. The thread goes into its path unless it is a start/end range, or a poll of a
    /// large future at a time when the requests inside that can be timed again.
    #[inline]
    pub fn count(self, site: SiteKey, counting: Counting, values: &Values<'_>) -> Option<Token> {
        let (paths, from) = (&self.thread.paths, self.thread.paths.position());
        let node = paths.find(from, site.counted_as(counting), &self.memory.nodes)?;
        if !node.is_counted() {
            paths.begin_counting(node);
        }
        // The later calls of a plain site inside a shed call then take the fast path.
        if counting == Counting::Call && self.is_inside_shed() {
            paths.remember(from, site, node);
        }
        paths.set_unlogged(node);
        let payload = values.payload().filter(|_| values.earlier_polls() == 0);
        node.count(payload.filter(|payload| payload.to_f64().is_finite()));

        let frees_requests = || values.earlier_polls() > MAX_POLLS && !self.memory.is_behind();
        if counting == Counting::StartEnd || counting == Counting::LaterPoll && frees_requests() {
            return Some(Token::default());
        }
        let own = Position::new(node.index(), true);
        paths.move_to(own);
        Some(token::counted(own, from))
    }
}
