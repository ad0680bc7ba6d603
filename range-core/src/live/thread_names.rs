//! The names from `name_thread`, kept for backends that are installed later.
//!
//! A named thread holds an [`Entry`] until it ends, and then leaves it for another to take. So the
//! list is as long as the most named threads that have lived at once.

use super::binding::AnyBackend;
use crate::support::atomic_ref::AtomicRef;
use crate::support::heap::HeapStr;
use crate::support::os;
use core::cell::Cell;
use core::ptr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use std::sync::{Mutex, MutexGuard};

struct Entry {
    is_taken: AtomicBool,
    /// The thread's id and name.
    named: Mutex<Option<(u64, HeapStr)>>,
    next: AtomicRef<Entry>,
}

static FIRST: AtomicRef<Entry> = AtomicRef::empty();

/// Gives this thread's entry up when the thread ends.
struct Own(Cell<Option<&'static Entry>>);

std::thread_local!(static OWN: Own = const { Own(Cell::new(None)) });

impl Drop for Own {
    fn drop(&mut self) {
        self.0.get().inspect(|entry| entry.release());
    }
}

impl Entry {
    fn take() -> &'static Self {
        let new = || Self {
            is_taken: AtomicBool::new(false),
            named: Mutex::new(None),
            next: AtomicRef::empty(),
        };
        let mut entry = FIRST.get_or_insert_with(new);
        while entry.is_taken.swap(true, Relaxed) {
            entry = entry.next.get_or_insert_with(new);
        }
        entry
    }

    /// `None` if the lock is held by a thread that a `fork` has left behind.
    fn lock(&self) -> Option<MutexGuard<'_, Option<(u64, HeapStr)>>> {
        let guard = Cell::new(None);
        os::wait_until(Duration::from_secs(1), || {
            self.named.try_lock().map(|locked| guard.set(Some(locked))).is_ok()
        });
        guard.take()
    }

    fn release(&self) {
        if self.lock().map(|mut named| named.take()).is_some() {
            self.is_taken.store(false, Relaxed);
        }
    }
}

fn entries() -> impl Iterator<Item = &'static Entry> {
    core::iter::successors(FIRST.get(), |entry| entry.next.get())
}

/// Keeps this thread's name, unless the thread is in its last destructors.
pub fn keep(thread_id: u64, name: &str) {
    _ = OWN.try_with(|own| {
        let entry = own.0.get().unwrap_or_else(Entry::take);
        own.0.set(Some(entry));
        entry.lock().map(|mut named| named.replace((thread_id, HeapStr::new(name))))
    });
}

/// Tells a backend the name of each living thread that has one.
pub fn replay(backend: &dyn AnyBackend) {
    let copy = |(id, name): &(u64, HeapStr)| (*id, HeapStr::new(name));
    for (id, name) in entries().filter_map(|entry| entry.lock()?.as_ref().map(copy)) {
        backend.name_thread(id, &name);
    }
}

/// In the child of a `fork`, only this thread lives on, and it has a new id.
pub fn forked() {
    if FIRST.get().is_none() {
        return;
    }
    let own = OWN.try_with(|own| own.0.get()).ok().flatten();
    for entry in entries() {
        if !own.is_some_and(|own| ptr::eq(own, entry)) {
            entry.release();
        } else if let Some((id, _)) = entry.lock().as_deref_mut().and_then(Option::as_mut) {
            *id = os::thread_id();
        }
    }
}
