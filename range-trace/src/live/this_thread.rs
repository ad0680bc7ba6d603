//! A thread's way into the queue.

use super::buffer::Buffer;
use super::clock::CLOCK;
use super::hub::Hub;
use super::inside::Inside;
use super::words::{Body, POP, PUSH, head};
use crate::event::{Thread, ThreadKey, WAIT};
use crate::os;
use crate::thread_number::thread_number;
use range_core::backend::{self, ReentrancyGuard};
use std::cell::Cell;

/// Gives the buffer back when the thread ends.
struct Membership(Cell<Option<&'static Hub>>);

thread_local! {
    // With no destructor, this one is read in one instruction.
    pub static BUFFER: Cell<Option<&'static Buffer>> = const { Cell::new(None) };
    static MEMBERSHIP: Membership = const { Membership(Cell::new(None)) };
}

impl Drop for Membership {
    fn drop(&mut self) {
        let _guards = (ReentrancyGuard::enter(), Inside::enter());
        if let (Some(hub), Some(buffer)) = (self.0.get(), BUFFER.take()) {
            hub.leave(thread_number(), buffer);
        }
    }
}

/// Sees that the hub knows this thread, and gives it a buffer unless it is in its last destructors.
pub fn join(hub: &'static Hub) {
    let thread = |name| {
        let key = ThreadKey { pid: std::process::id(), number: thread_number() };
        Thread { key, os_id: Some(backend::thread_id()), name }
    };
    let joined = MEMBERSHIP.try_with(|Membership(joined)| {
        if BUFFER.get().is_none() {
            let name = os::thread_name().unwrap_or_else(|| format!("thread {}", thread_number()));
            BUFFER.set(Some(hub.join(thread(Some(name)))));
            joined.set(Some(hub));
        }
    });
    if joined.is_err() {
        hub.queue().batch.threads.push(thread(None));
    }
}

/// Adds an event that the buffer has no room for.
///
/// An event that ends something comes with its ticks, and any other gets them last. So a wait is
/// always outside the range that caused it.
#[cold]
#[inline(never)]
pub fn put_slowly(hub: &'static Hub, body: &Body<'_>, event: u64, ticks: Option<u64>) {
    let _inside = Inside::enter();
    let is_first = BUFFER.get().is_none();
    join(hub);
    let (number, buffer) = (thread_number(), BUFFER.get());
    let now = || CLOCK.raw();
    if is_first && ticks.is_none() && buffer.is_some_and(|buffer| buffer.put_with(body, event, now))
    {
        return;
    }
    let mut queue = hub.queue();
    buffer.inspect(|buffer| queue.empty(number, buffer));
    ticks.inspect(|&ticks| queue.put(number, body, event, || ticks));

    let put = |body: &Body<'_>, event, ticks: &dyn Fn() -> u64| {
        if !buffer.is_some_and(|buffer| buffer.put_with(body, event, ticks)) {
            let mut queue = hub.queue();
            buffer.inspect(|buffer| queue.empty(number, buffer));
            queue.put(number, body, event, ticks);
        }
    };
    if let Some(began) = hub.make_room(queue) {
        put(&Body::default(), head(PUSH, WAIT.index as u64), &|| began);
        put(&Body::default(), head(POP, 0), &now);
    }
    if ticks.is_none() {
        put(body, event, &now);
    }
}
