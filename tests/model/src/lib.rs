//! Runs range-core's own `gate.rs` under loom, with a stand-in for the board around it.
#![cfg(test)]

#[path = "../../../range-core/src/live/gate.rs"]
mod gate;

use gate::{Gate, Gates, UNSEEN};
use loom::sync::Mutex;
use loom::sync::atomic::AtomicU8;
use loom::thread;
use std::sync::OnceLock;

struct World {
    sites: [Gate; 2],
    board: Mutex<(u8, Gates)>,
}

impl World {
    fn new(listeners: u8) -> &'static Self {
        let gate = |module| Gate { state: AtomicU8::new(UNSEEN), module, next: OnceLock::new() };
        let board = Mutex::new((listeners, Gates { head: None }));
        Box::leak(Box::new(Self { sites: ["a", "b"].map(gate), board }))
    }

    /// The backends that a range opens in. As in a site, the gate is read twice.
    fn open(&'static self, site: usize) -> u8 {
        let gate = &self.sites[site];
        if gate.state() == 0 {
            return 0;
        }
        match gate.state() {
            UNSEEN => {
                let (listeners, gates) = &mut *self.board.lock().unwrap();
                gates.admit(gate, |_| *listeners)
            }
            listeners => listeners,
        }
    }

    fn set(&self, new: u8) {
        let (listeners, gates) = &mut *self.board.lock().unwrap();
        *listeners = new;
        gates.refresh(|_| new);
    }
}

#[test]
fn a_change_reaches_sites_that_race_to_their_first_call() {
    for (before, after) in [(0, 1), (1, 0), (1, 3)] {
        for other_site in [0, 1] {
            loom::model(move || {
                let world = World::new(before);
                let callers = [0, other_site].map(|site| thread::spawn(move || world.open(site)));
                world.set(after);
                assert_eq!(world.open(0), after);
                for caller in callers {
                    assert!([before, after].contains(&caller.join().unwrap()));
                }
                // Each site is listed once, so a later change ends, and reaches both.
                world.set(2);
                assert_eq!([world.open(0), world.open(1)], [2, 2]);
            });
        }
    }
}

#[test]
fn racing_changes_leave_every_site_with_the_last() {
    loom::model(|| {
        let world = World::new(0);
        let changers = [1, 2].map(|new| thread::spawn(move || world.set(new)));
        world.open(0);
        for changer in changers {
            changer.join().unwrap();
        }
        let last = world.board.lock().unwrap().0;
        assert_eq!([world.open(0), world.open(1)], [last, last]);
    });
}
