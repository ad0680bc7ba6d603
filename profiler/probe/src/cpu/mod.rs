//! Samples where each thread is while it runs on a core.
//!
//! Each thread gets a timer on its own CPU clock, which the kernel checks at every *tick*, often
//! 250 times a second. The timer's signal handler adds a [`Sample`] to the memory. It needs no
//! unwinding, because the thread's position is its call stack. Only Linux has these timers.
//!
//! A thread gets its timer at its first range or its first counted allocation. The collector finds
//! any other thread that is busy, and [asks](crate::Memory::ask_for_timer) for a timer for it.
//!
//! ```
//! let memory = range_probe::Memory::new();
//! assert!(memory.cpu_status() == range_probe::cpu::Status::Off);
//! assert_eq!(memory.take_cpu_samples().count(), 0);
//! ```

#[cfg_attr(
    not(all(
        target_os = "linux",
        any(target_env = "gnu", target_env = "musl"),
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    path = "no_timers.rs"
)]
mod timers;

pub use crate::cpu_sample::{Sample, Status};
pub use timers::{SIGNAL, prepare_main_thread, serve_requests, start, stop, tick};
pub(crate) use timers::{forked, watch_this_thread};
