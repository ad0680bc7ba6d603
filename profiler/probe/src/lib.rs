//! The backend that runs on a profiled program's threads. It only writes to [`Memory`], which a
//! *collector* reads, on another thread or in [another process](shared).
//!
//! A *call path* is a site together with the sites of all its callers. Each thread has a table of the
//! paths that it has run, with a [`Node`] for each, and a [`Position`], which is the path that the
//! thread is in now. A push/pop range looks up the pair of the position and its site, and makes the
//! path that it finds the position until the range ends.
//!
//! Each path is either timed or counted, and the `timing` module decides which:
//!
//! | A call of a path that is | Costs | Its time comes from |
//! |---|---|---|
//! | timed | two clock reads, and two events in the thread's *log* | those reads |
//! | counted | an addition | the collector, which samples the thread's position at intervals |
//!
//! While the collector is behind, `shedding` has more calls counted, so that no thread waits. It does the
//! same while a thread's futures come at too quick a `pace` to time.
//!
//! `backend` has the entry points, and `this_thread` has what they do. [`words`] is the format of a
//! log, and a [`Cursor`] is how the collector reads one thread. [`inline`] is a quicker way in, for
//! the marks of `cargo ranges`. [`cpu`] samples the program counter, and `allocations` adds each
//! allocation to its path.
//!
//! The probe never calls the allocator and takes no lock, so a range may run in a signal handler or
//! inside an allocator. The clock, and any waiting, are left to a [`Host`].
//!
//! ```
//! use range_backend::{Backend, Kind, Metadata, Values};
//! use range_probe::{Cursor, Host, Memory, Probe, words};
//! use std::sync::LazyLock;
//!
//! struct Example(Memory);
//! static EXAMPLE: LazyLock<Example> = LazyLock::new(|| Example(Memory::new()));
//!
//! impl Host for Example {
//!     fn current() -> &'static Self { &EXAMPLE }
//!     fn memory(&self) -> &Memory { &self.0 }
//!     fn now(&self) -> u64 { 7 }
//!     fn join(&self, _: Option<&'static fn()>, named: &mut dyn FnMut(u64, Option<&str>)) { named(1, None) }
//! }
//!
//! static STEP: Metadata = Metadata::from_static("step", Kind::PushPop);
//! let probe = Probe::<Example>::new();
//! EXAMPLE.0.set_listening(true);
//! let site = probe.register(&STEP).unwrap();
//! probe.end(&site, probe.begin(&site, &Values::new()));
//!
//! let mut log = Vec::new();
//! Cursor::of_new_thread(&EXAMPLE.0).unwrap().read(&mut log, || 7);
//! let tags = Vec::from_iter(log.chunks(2).map(|event| event[0] as u8));
//! assert_eq!(tags, [words::THREAD, words::PUSH, words::POP]);
//! ```

mod allocations;
mod backend;
pub mod cpu;
mod cpu_sample;
mod cursor;
mod host;
pub mod inline;
mod local;
mod log;
mod memory;
mod node;
mod pace;
mod paths;
pub mod shared;
mod shedding;
mod sites;
mod table;
mod this_thread;
mod timing;
mod token;
pub mod words;

pub use backend::{Probe, ProbeSite};
pub use cursor::Cursor;
pub use host::Host;
pub use memory::Memory;
pub use node::{Counting, Node, Position};
pub use shared::ProcessId;
pub use sites::SiteInfo;
pub use this_thread::ThisThread;
pub use timing::SHORT;
