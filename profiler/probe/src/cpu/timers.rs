//! The timers and their signal handler.
//!
//! The program must not notice them:
//!
//! - A timer on a thread's CPU clock expires only while that thread runs, and signals only that
//!   thread. So it wakes no thread that sleeps, and no call fails with `EINTR`.
//! - The signal is `SIGURG`, which is ignored by default. A program that resets its handlers, or
//!   that calls `exec` with a signal pending, would be killed by `SIGPROF`.
//! - A timer fires once, and the handler sets it again. So a program that takes the signal over,
//!   or that blocks it and then waits for it, gets at most one of ours on each thread.
//! - The handler runs on the thread's signal stack, and reads no thread-local, because the first
//!   read in a loaded library calls `malloc`.

use crate::cpu_sample::{Sample, Status};
use crate::local::{LOCAL, Local};
use crate::memory::Memory;
use crate::node::Position;
use crate::shared::ProcessId;
use libc::{c_int, c_void};
use range_sys::atomic_ref::AtomicRef;
use range_sys::guard::{ErrnoGuard, ReentrancyGuard};
use range_sys::thread::{Replace, SignalStack};
use range_sys::{arena, flag, os};
use std::iter::successors;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU32};
use std::time::Duration;
use std::{mem, ptr};

/// The number of the timers' signal.
pub const SIGNAL: c_int = libc::SIGURG;

/// The nanoseconds of CPU time after which a timer is due. It is far less than a tick, so every tick
/// that finds the thread running takes a sample.
const DUE_AFTER: libc::c_long = 20_000;

/// How long a thread waits for another to finish making a timer.
const LOCK_TIMEOUT: Duration = Duration::from_millis(100);

/// The sampler of this process. A forked child has none of its parent's timers, and makes its own.
static SAMPLER: AtomicRef<Sampler> = AtomicRef::empty();

static IS_MAIN_PREPARED: AtomicBool = AtomicBool::new(false);

/// A library that is unloaded must leave no handler behind.
#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = {
    extern "C" fn on_unload() {
        stop();
    }
    on_unload
};

struct Sampler {
    memory: &'static Memory,
    process: u32,
    now: fn() -> u64,
    is_running: AtomicBool,
    /// The first of a list that never gets shorter. The timers of ended threads are reused.
    timers: AtomicRef<Timer>,
    /// Where the search for an ended thread goes on.
    next_to_check: AtomicRef<Timer>,
    /// It is held while a timer is made or reused.
    is_locked: AtomicBool,
}

/// The timer of one thread. Its signal carries its address.
#[derive(Default)]
struct Timer {
    next: AtomicRef<Timer>,
    /// The operating system's id for the thread, or zero if the timer is free.
    os_thread: AtomicU32,
    id: AtomicI32,
    /// The thread's [`Local`] and its count of guards, or null until the thread has found this timer.
    local: AtomicPtr<Local>,
    guards: AtomicPtr<u32>,
    signal_stack: SignalStack,
    /// Whether its signal has interrupted a call. It is then never set again for this thread.
    has_interrupted: AtomicBool,
}

/// The time between two ticks of the kernel, and so between two samples of a busy thread.
#[must_use]
pub fn tick() -> Duration {
    // SAFETY: all zeros is a valid time, and the pointer is valid.
    unsafe {
        let mut time: libc::timespec = mem::zeroed();
        libc::clock_getres(libc::CLOCK_MONOTONIC_COARSE, &mut time);
        Duration::from_nanos(time.tv_nsec as u64)
    }
}

/// Begins to sample this process, unless `NVTX_RANGE_CPU` is off. `now` reads the host's clock.
pub fn start(memory: &'static Memory, process: ProcessId, now: fn() -> u64) {
    if flag::is_cleared(c"NVTX_RANGE_CPU") {
        return;
    }
    if has_other_profiler() || ![libc::SIG_DFL, own_handler()].contains(&handler_of(SIGNAL)) {
        return memory.set_cpu_status(Status::StoodDown);
    }
    let (is_running, timers, next_to_check, is_locked) = Default::default();
    let process = process.serial;
    let new = || Sampler { memory, process, now, is_running, timers, next_to_check, is_locked };
    let sampler = SAMPLER.get_or_insert_with(new);
    sampler.is_running.store(true, Relaxed);
    set_handler(own_handler());
    memory.set_cpu_status(Status::On);
    sampler.lock(LOCK_TIMEOUT, || sampler.timers().for_each(|timer| _ = timer.set_or_free()));
    LOCAL.with(|local| watch_this_thread(local, false));
}

/// Stops sampling, until the next [`start`].
pub fn stop() {
    SAMPLER.get().inspect(|sampler| sampler.is_running.store(false, Relaxed));
    if handler_of(SIGNAL) == own_handler() {
        set_handler(libc::SIG_DFL);
    }
}

pub fn forked() {
    SAMPLER.set(None);
}

fn running_sampler() -> Option<&'static Sampler> {
    SAMPLER.get().filter(|sampler| sampler.is_running.load(Relaxed))
}

/// Gives this thread a timer. `has_started` says that `std` has had its chance to give the thread a
/// signal stack.
pub fn watch_this_thread(local: &Local, has_started: bool) {
    let Some(sampler) = running_sampler() else { return };
    prepare_main_thread();
    // SAFETY: a set may be all zeros, and the call only writes to it.
    let mask = unsafe {
        let mut mask = mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &mut mask);
        mask
    };
    if has_signal(&mask) {
        return;
    }
    let os_thread = os::thread_id() as u32;
    let Some(Some(timer)) = sampler.lock(LOCK_TIMEOUT, || sampler.watch(os_thread)) else { return };
    timer.guards.store(ReentrancyGuard::counter(), Relaxed);
    timer.local.store(ptr::from_ref(local).cast_mut(), Release);
    if has_started && os_thread != os::process_id() {
        // SAFETY: the timer, and so its stack, goes to another thread only after this one has ended.
        unsafe { timer.signal_stack.install(Replace::Nothing) };
    }
}

/// Gives the main thread a signal stack that lasts, if this is that thread. Until then it gets no
/// timer, because `process::exit` on any other thread unmaps the stack that `std` has given it.
pub fn prepare_main_thread() {
    static STACK: SignalStack = SignalStack::new();
    if os::thread_id() == os::process_id().into() {
        // SAFETY: only the main thread gets this stack.
        unsafe { STACK.install(Replace::Smaller) };
        IS_MAIN_PREPARED.store(true, Relaxed);
    }
}

/// Gives a timer to each thread of this process for which the collector has asked for one.
pub fn serve_requests() {
    let Some(sampler) = running_sampler() else { return };
    for request in &sampler.memory.header.timer_requests {
        let os_thread = request.load(Relaxed);
        if os_thread != 0
            && is_own_thread(os_thread)
            && sampler.lock(Duration::ZERO, || sampler.watch(os_thread)).is_some()
        {
            request.store(0, Relaxed);
        }
    }
}

impl Sampler {
    fn lock<R>(&self, timeout: Duration, work: impl FnOnce() -> R) -> Option<R> {
        let has_lock = std::cell::Cell::new(false);
        os::wait_until(timeout, || {
            has_lock.set(!self.is_locked.swap(true, Acquire));
            has_lock.get()
        });
        let result = has_lock.get().then(work)?;
        self.is_locked.store(false, Release);
        Some(result)
    }

    fn timers(&self) -> impl Iterator<Item = &'static Timer> + use<> {
        successors(self.timers.get(), |timer| timer.next.get())
    }

    /// Finds or makes the timer of a thread, and sets it. The caller has the lock.
    fn watch(&self, os_thread: u32) -> Option<&'static Timer> {
        let is_unprepared = os_thread == os::process_id() && !IS_MAIN_PREPARED.load(Relaxed);
        if is_unprepared || handler_of(SIGNAL) != own_handler() {
            return None;
        }
        let of_thread = |id| self.timers().find(|timer| timer.os_thread.load(Relaxed) == id);
        let stays = |timer: &&Timer| timer.has_interrupted.load(Relaxed) || timer.set_or_free();
        if let Some(known) = of_thread(os_thread).filter(stays) {
            return Some(known);
        }
        // Checking two timers for each new thread keeps the list within twice the living threads.
        for _ in 0..2 {
            let Some(timer) = self.next_to_check.get().or(self.timers.get()) else { break };
            // Setting the timer of a living thread would undo a decision of the handler's.
            if !is_own_thread(timer.os_thread.load(Relaxed)) {
                timer.set_or_free();
            }
            self.next_to_check.set(timer.next.get());
        }
        let timer = of_thread(0).unwrap_or_else(|| {
            let new = arena::leak(Timer::default());
            new.next.set(self.timers.get());
            self.timers.set(Some(new));
            new
        });
        (timer.create(os_thread) && timer.set_or_free()).then_some(timer)
    }
}

// These are raw system calls, because older versions of glibc allocate in `timer_create`.
impl Timer {
    fn create(&'static self, os_thread: u32) -> bool {
        // This is how the kernel encodes the clock of a thread's time on a core.
        let clock = (!os_thread << 3 | 6) as libc::clockid_t;
        let mut id: c_int = 0;
        // SAFETY: all zeros is a valid event, and the pointers are valid.
        let is_made = unsafe {
            let mut event: libc::sigevent = mem::zeroed();
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, SIGNAL);
            event.sigev_notify_thread_id = os_thread as c_int;
            event.sigev_value.sival_ptr = ptr::from_ref(self).cast_mut().cast();
            libc::syscall(libc::SYS_timer_create, clock, &event, &mut id) == 0
        };
        self.id.store(id, Relaxed);
        self.has_interrupted.store(false, Relaxed);
        self.local.store(ptr::null_mut(), Relaxed);
        self.os_thread.store(if is_made { os_thread } else { 0 }, Relaxed);
        is_made
    }

    /// Returns `false` if the thread has ended.
    fn set(&self) -> bool {
        // SAFETY: all zeros is a valid setting, and the pointer is valid.
        unsafe {
            let mut setting: libc::itimerspec = mem::zeroed();
            setting.it_value.tv_nsec = DUE_AFTER;
            let (id, old) = (self.id.load(Relaxed), ptr::null_mut::<c_void>());
            libc::syscall(libc::SYS_timer_settime, id, 0, &setting, old) == 0
        }
    }

    /// Returns `false` if the timer is free now. The caller has the lock.
    fn set_or_free(&self) -> bool {
        let is_taken = self.os_thread.load(Relaxed) != 0;
        if is_taken && !self.set() {
            // SAFETY: the timer exists, and nothing else has its id.
            unsafe { libc::syscall(libc::SYS_timer_delete, self.id.load(Relaxed)) };
            self.os_thread.store(0, Relaxed);
            return false;
        }
        is_taken
    }
}

fn has_signal(mask: &libc::sigset_t) -> bool {
    // SAFETY: the pointer is valid.
    unsafe { libc::sigismember(mask, SIGNAL) == 1 }
}

fn is_own_thread(os_thread: u32) -> bool {
    // SAFETY: the signal 0 only checks that the thread exists.
    unsafe { libc::syscall(libc::SYS_tgkill, os::process_id(), os_thread, 0) == 0 }
}

/// The signals of another profiler come at the same ticks as ours. Our handler blocks them, so the
/// kernel would send them to the wrong thread.
fn has_other_profiler() -> bool {
    ![libc::SIG_DFL, libc::SIG_IGN].contains(&handler_of(libc::SIGPROF))
}

fn handler_of(signal: c_int) -> libc::sighandler_t {
    // SAFETY: all zeros is a valid action, and the call only writes to it.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction
    }
}

fn set_handler(handler: libc::sighandler_t) {
    // SAFETY: all zeros is a valid action, and the handler is the default or `on_signal`.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        // A signal stack is small, so no other handler may run on top of this one.
        libc::sigfillset(&mut action.sa_mask);
        libc::sigaction(SIGNAL, &action, ptr::null_mut());
    }
}

fn own_handler() -> libc::sighandler_t {
    static HANDLER: extern "C" fn(c_int, &libc::siginfo_t, &libc::ucontext_t) = on_signal;
    HANDLER as libc::sighandler_t
}

extern "C" fn on_signal(_: c_int, signal: &libc::siginfo_t, context: &libc::ucontext_t) {
    let _errno = ErrnoGuard::save();
    let Some(sampler) = running_sampler().filter(|_| signal.si_code == libc::SI_TIMER) else {
        return;
    };
    // SAFETY: the signal of a timer has a value.
    let sender = unsafe { signal.si_value() }.sival_ptr;
    // The program may have a timer of its own for this signal.
    let Some(timer) = sampler.timers().find(|&own| ptr::eq(own, sender.cast())) else { return };
    if has_other_profiler() {
        sampler.is_running.store(false, Relaxed);
        return sampler.memory.set_cpu_status(Status::StoodDown);
    }
    // The thread blocks the signal, except in a call such as `ppoll`, which this has just interrupted.
    if has_signal(&context.uc_sigmask) {
        return timer.has_interrupted.store(true, Relaxed);
    }
    if sampler.memory.is_listening() {
        sampler.memory.add_cpu_sample(sample(sampler, timer, context));
        serve_requests();
    }
    timer.set();
}

fn sample(sampler: &Sampler, timer: &Timer, context: &libc::ucontext_t) -> Sample {
    #[cfg(target_arch = "x86_64")]
    let address = context.uc_mcontext.gregs[libc::REG_RIP as usize] as u64;
    #[cfg(target_arch = "aarch64")]
    let address = context.uc_mcontext.pc;
    // SAFETY: the pointer is null or to a thread-local of this thread, which has no destructor.
    let local = unsafe { timer.local.load(Acquire).as_ref() };
    // SAFETY: so is this pointer, which is set before that one.
    let is_guarded = || unsafe { timer.guards.load(Relaxed).read_volatile() } != 0;
    let thread = local.and_then(|local| local.thread.get());
    let position = thread.map(|thread| thread.paths.sample(&sampler.memory.nodes).0);
    // SAFETY: all zeros is a valid time, and the pointer is valid.
    let time = unsafe {
        let mut time: libc::timespec = mem::zeroed();
        libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
        time
    };
    Sample {
        process: sampler.process,
        os_thread: timer.os_thread.load(Relaxed),
        thread: thread.map_or(0, |thread| thread.number.load(Relaxed)),
        position: position.unwrap_or(Position::OUTSIDE),
        address: (!local.is_some_and(|local| local.is_busy() || is_guarded())).then_some(address),
        ticks: (sampler.now)(),
        cpu_time: time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64,
    }
}
