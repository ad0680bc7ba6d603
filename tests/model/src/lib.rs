//! Runs range-core's own lock-free code under loom, which tries every order of its atomics.
//!
//! Each published value is a `Checked`, so a missing acquire or release is a failure too.
#![cfg(test)]

macro_rules! copied {
    ($($name:ident)*) => {$(
        #[allow(dead_code, unexpected_cfgs)]
        pub(crate) mod $name {
            include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs"));
        }
    )*};
}

copied!(atomic_ref gate map once);

mod arena {
    pub fn leak<T>(value: T) -> &'static T {
        Box::leak(Box::new(value))
    }
}

mod os {
    pub use std::process::id as process_id;

    /// Any patience at all is taken to be enough.
    pub fn wait_until(patience: std::time::Duration, is_done: impl Fn() -> bool) {
        while !patience.is_zero() && !is_done() {
            loom::thread::yield_now();
        }
    }
}

use gate::{Gate, Gates};
use loom::cell::UnsafeCell;
use loom::sync::Mutex;
use loom::sync::atomic::{AtomicU8, Ordering::Relaxed};
use loom::thread;
use std::ptr;
use std::time::Duration;
use {arena::leak, map::Map, once::Once};

/// A number that loom lets a thread read only if its writing happened before.
struct Checked(UnsafeCell<u8>);

// SAFETY: it is written only before it is shared.
unsafe impl Sync for Checked {}

impl Checked {
    fn new(number: u8) -> Self {
        let cell = UnsafeCell::new(0);
        // SAFETY: nothing else has the cell yet.
        cell.with_mut(|place| unsafe { *place = number });
        Self(cell)
    }

    fn get(&self) -> u8 {
        // SAFETY: it is never written again.
        self.0.with(|place| unsafe { *place })
    }
}

/// Two sites, with a number for the settings. Zero is idle, and any other is its own route.
struct World {
    unresolved: &'static Checked,
    sites: [Gate<Checked>; 2],
    setting: AtomicU8,
    gates: Mutex<Gates<Checked>>,
}

impl World {
    fn new(setting: u8) -> &'static Self {
        let unresolved = leak(Checked::new(u8::MAX));
        let (sites, gates) = ([(); 2].map(|()| Gate::new(unresolved)), Gates::new(unresolved));
        leak(Self { unresolved, sites, setting: AtomicU8::new(setting), gates: Mutex::new(gates) })
    }

    /// The steps of `Active::open` and `resolve`.
    fn open(&'static self, site: usize) -> u8 {
        let gate = &self.sites[site];
        let Some(route) = gate.route() else { return 0 };
        if !ptr::eq(route, self.unresolved) {
            return route.get();
        }
        let version = self.gates.lock().unwrap().version();
        let setting = self.setting.load(Relaxed);
        let route = (setting != 0).then(|| leak(Checked::new(setting)));
        self.gates.lock().unwrap().resolve(gate, route, version);
        setting
    }

    fn set(&self, new: u8) {
        let mut gates = self.gates.lock().unwrap();
        self.setting.store(new, Relaxed);
        gates.reset();
    }
}

/// Tries every order in which threads are interrupted at most three times.
fn model(test: impl Fn() + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(test);
}

#[test]
fn a_change_reaches_sites_that_are_working_out_their_routes() {
    for (before, after) in [(0, 1), (1, 0), (1, 3)] {
        for other_site in [0, 1] {
            model(move || {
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
fn racing_additions_to_a_map_give_one_entry_for_each_key() {
    model(|| {
        let map = leak(Map::<Checked>::new());
        // With one hash for all, every addition competes for the same links.
        let add = move |key| map.find_or_add(0, |entry| entry.get() == key, || Checked::new(key));
        let others = [1, 2].map(|key| thread::spawn(move || add(key)));
        let own = add(1);
        let [same, different] = others.map(|other| other.join().unwrap());
        assert!(ptr::eq(own, same) && ptr::eq(different, add(2)));
        let mut sum = 0;
        map.for_each(&mut |entry| sum += entry.get());
        assert_eq!(sum, 3);
    });
}

#[test]
fn all_threads_get_one_value_and_patient_ones_make_only_one() {
    for (patience, most_made) in [(Duration::MAX, 1), (Duration::ZERO, 2)] {
        model(move || {
            let (once, made) = leak((Once::new(), AtomicU8::new(0)));
            let make = || Checked::new(made.fetch_add(1, Relaxed));
            let get = move || once.get_or_race(patience, make).get();
            let other = thread::spawn(get);
            assert_eq!(get(), other.join().unwrap());
            assert!((1..=most_made).contains(&made.load(Relaxed)));
        });
    }
}
