//! The byte that a range reads, and the list that keeps all of them up to date.
//!
//! | State | Meaning |
//! |---|---|
//! | `UNSEEN` | The site hasn't run, and is in no list. Not zero, so the first call looks. |
//! | zero | Idle: switched off, filtered out, or nobody listens. |
//! | other | One bit for each backend that listens. |
//!
//! A gate is written only through `&mut Gates`, that is, under the lock. Reads take no lock, and
//! the byte publishes nothing but itself. The loom model compiles this file with its own atomics.

use super::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;
use std::sync::OnceLock;

pub const UNSEEN: u8 = 0x80;

pub struct Gate {
    pub state: AtomicU8,
    pub module: &'static str,
    pub next: OnceLock<&'static Gate>,
}

impl Gate {
    #[inline(always)]
    pub fn state(&self) -> u8 {
        self.state.load(Relaxed)
    }
}

/// The gates of the sites that have run.
pub struct Gates {
    pub head: Option<&'static Gate>,
}

impl Gates {
    /// Lists `gate`, unless another thread got there first, and gives its state.
    pub fn admit(&mut self, gate: &'static Gate, listeners: impl Fn(&str) -> u8) -> u8 {
        if gate.state() == UNSEEN {
            if let Some(head) = self.head.replace(gate) {
                _ = gate.next.set(head);
            }
            gate.state.store(listeners(gate.module), Relaxed);
        }
        gate.state()
    }

    /// Rewrites every gate with the listeners of its module.
    pub fn refresh(&mut self, listeners: impl Fn(&str) -> u8) {
        for gate in core::iter::successors(self.head, |gate| gate.next.get().copied()) {
            gate.state.store(listeners(gate.module), Relaxed);
        }
    }
}
