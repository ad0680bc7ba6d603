//! A thread's way into the queue.

use super::buffer::Buffer;
use super::clock::CLOCK;
use super::hub::{Hub, Inside};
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
        if let (Some(hub), Some(_)) = (self.0.get(), BUFFER.take()) {
            let mut queue = hub.queue();
            queue.leave(thread_number());
            hub.make_room(queue);
        }
    }
}

/// Gives the hub, and sees that the thread has a buffer there unless it is in its last destructors.
pub fn join() -> &'static Hub {
    let thread = |name| {
        let key = ThreadKey { pid: std::process::id(), number: thread_number() };
        Thread { key, os_id: Some(backend::thread_id()), name }
    };
    let joined = MEMBERSHIP.try_with(|Membership(joined)| {
        joined.get().filter(|_| BUFFER.get().is_some()).unwrap_or_else(|| {
            let name = os::thread_name().unwrap_or_else(|| format!("thread {}", thread_number()));
            let (hub, thread) = (Hub::get(), thread(Some(name)));
            BUFFER.set(Some(hub.queue().join(thread)));
            joined.set(Some(hub));
            hub
        })
    });
    joined.unwrap_or_else(|_| {
        let hub = Hub::get();
        hub.queue().batch.threads.push(thread(None));
        hub
    })
}

/// Adds an event that the buffer has no room for.
///
/// An event that ends something comes with its ticks, and any other gets them last. So a wait is
/// always outside the range that caused it.
#[cold]
#[inline(never)]
pub fn put_slowly(body: &Body<'_>, event: u64, ticks: Option<u64>) {
    let _inside = Inside::enter();
    let (hub, number, buffer) = (join(), thread_number(), BUFFER.get());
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
        put(&Body::default(), head(POP, 0), &|| CLOCK.raw());
    }
    if ticks.is_none() {
        put(body, event, &|| CLOCK.raw());
    }
}
