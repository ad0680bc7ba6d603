//! `subjects NAME CALLS BURSTS` calls one leaf function, and prints the nanoseconds and allocations
//! for each call of the fastest burst. `RECORD`, a path or `stats`, turns the subject's recorder on, and
//! `THREADS` runs it on that many threads at once. With `PAIRED`, it prints in place of the time
//! the median ratio to two clock reads, whose bursts alternate with the subject's. With `RIVAL`, the
//! ratio is to the same subject under that `tracing` layer.

#[path = "../median.rs"]
mod median;

use median::median;
use range_core::{Metric, NvtxIterator, Policy, Seq, nvtx_counter, nvtx_ids, nvtx_range};
use std::alloc::{GlobalAlloc, Layout, System};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::convert::identity;
use std::ffi::CString;
use std::hint::black_box;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use std::{env, thread};
use tracing::Dispatch;
use tracing::dispatcher::with_default;
use tracing_subscriber::prelude::*;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes every call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: as the caller promised.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as the caller promised.
        unsafe { System.dealloc(block, layout) }
    }
}

nvtx_ids! {
    /// One item.
    static ITEM = "item";
}

static TIME: Metric = Metric::new();
static DOMAIN: LazyLock<nvtx::Domain> = LazyLock::new(|| nvtx::Domain::new(c"bench"));
static NAME: LazyLock<nvtx::domain::RegisteredString> =
    LazyLock::new(|| DOMAIN.register_string(c"leaf"));

struct Pop;

impl Drop for Pop {
    fn drop(&mut self) {
        nvtx_sys::range_pop();
    }
}

#[inline(always)]
fn leaf(n: u64) -> u64 {
    black_box(n).wrapping_mul(31) ^ 7
}

#[inline(always)]
fn pure(n: u64) -> u64 {
    n.wrapping_mul(31) ^ 7
}

#[inline(always)]
fn looping(n: u64) -> u64 {
    (0..n & 7).fold(n, |sum, step| black_box(sum + step))
}

/// It has a stack frame and a saved register of its own, as most functions do.
#[inline(always)]
fn calling(n: u64) -> u64 {
    black_box(plain(n)) ^ n
}

#[inline(always)]
fn ready(future: impl Future<Output = u64>) -> u64 {
    match black_box(std::pin::pin!(future)).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => unreachable!(),
    }
}

macro_rules! subjects {
    ($($(#[$mark:meta])? $name:ident($n:ident) $body:block)*) => {
        $($(#[$mark])? #[inline(never)] fn $name($n: u64) -> u64 $body)*
        const SUBJECTS: &[(&str, fn(u64) -> u64)] = &[$((stringify!($name), $name)),*];
    };
}

macro_rules! skipped {
    ($n:ident $(, $($option:tt)*)?) => {{
        #[nvtx_range(skip_if = Seq $(, $($option)*)?)]
        fn generic<P: Policy>($n: u64) -> u64 { leaf($n) }
        generic::<Seq>($n)
    }};
}

macro_rules! future {
    ($n:ident $(, $mark:meta)?) => {{
        $(#[$mark])? async fn future(_: impl Policy, n: u64) -> u64 { leaf(n) }
        ready(future(Seq, $n))
    }};
}

/// Polls a future that never ends, which each thread makes once.
macro_rules! poll {
    ($n:ident, $wrap:ident $(, $mark:meta)?) => {{
        $(#[$mark])? async fn endless() { std::future::pending().await }
        type Endless = RefCell<Pin<Box<dyn Future<Output = ()>>>>;
        thread_local!(static FUTURE: ManuallyDrop<Endless> = ManuallyDrop::new(RefCell::new(Box::pin($wrap(endless())))));
        _ = FUTURE.with(|future| future.borrow_mut().as_mut().poll(&mut Context::from_waker(Waker::noop())));
        leaf($n)
    }};
}

/// Gives fastrace what `per_poll` records: the future's life, and each poll.
fn with_fastrace(future: impl Future<Output = ()>) -> impl Future<Output = ()> {
    use fastrace::future::FutureExt;
    use fastrace::prelude::{Span, SpanContext};
    future.enter_on_poll("poll").in_span(Span::root("endless", SpanContext::random()))
}

struct Discard;

impl fastrace::collector::Reporter for Discard {
    fn report(&mut self, _: Vec<fastrace::collector::SpanRecord>) {}
}

subjects! {
    plain(n) { leaf(n) }
    plain_pure(n) { pure(n) }
    plain_looping(n) { looping(n) }
    plain_calling(n) { calling(n) }
    plain_async(n) { future!(n) }
    plain_poll(n) { poll!(n, identity) }
    two_clock_reads(n) { black_box((Instant::now(), Instant::now())); leaf(n) }

    #[nvtx_range] constant(n) { leaf(n) }
    #[nvtx_range] constant_pure(n) { pure(n) }
    #[nvtx_range] constant_looping(n) { looping(n) }
    #[nvtx_range] constant_calling(n) { calling(n) }
    #[nvtx_range(payload = n)] payload(n) { leaf(n) }
    #[nvtx_range("leaf {n}")] formatted(n) { leaf(n) }
    #[nvtx_range(fields(rows = n, columns = 3))] fields(n) { leaf(n) }
    counter(n) { nvtx_counter!("depth", n); leaf(n) }
    counter_calling(n) { nvtx_counter!("depth", n); calling(n) }
    #[nvtx_range(generics)] generics(n) { leaf(n) }
    constant_async(n) { future!(n, nvtx_range) }
    poll(n) { poll!(n, identity, nvtx_range(per_poll)) }
    #[nvtx_range(metric = TIME)] metric(n) { leaf(n) }
    adapter(n) { std::iter::once_with(|| leaf(n)).in_nvtx_range(&ITEM).next().unwrap() }

    skipped_constant(n) { skipped!(n) }
    skipped_payload(n) { skipped!(n, payload = n) }
    skipped_formatted(n) { skipped!(n, "leaf {n}") }
    skipped_fields(n) { skipped!(n, fields(rows = n, columns = 3)) }
    skipped_counter(n) {
        fn generic<P: Policy>(n: u64) -> u64 { nvtx_counter!("depth", n, skip_if = Seq, policy = P); leaf(n) }
        generic::<Seq>(n)
    }
    skipped_foreign(n) {
        #[nvtx_range("leaf {n}", skip_if(T = f32))]
        fn generic<T>(n: u64) -> u64 { leaf(n) }
        generic::<f32>(n)
    }
    skipped_constant_async(n) { future!(n, nvtx_range(skip_if = Seq)) }

    nvtx_crate(n) { let _range = nvtx::LocalRange::new(c"leaf"); leaf(n) }
    nvtx_crate_registered(n) { let _range = DOMAIN.local_range(*NAME); leaf(n) }
    nvtx_crate_formatted(n) { let _range = nvtx::LocalRange::new(CString::new(format!("leaf {n}")).unwrap()); leaf(n) }
    nvtx_sys(n) { nvtx_sys::range_push_ascii(c"leaf"); let _pop = Pop; leaf(n) }
    #[tracing::instrument(skip_all)] tracing(n) { leaf(n) }
    #[tracing::instrument] tracing_payload(n) { leaf(n) }
    tracing_async(n) { future!(n, tracing::instrument(skip_all)) }
    tracing_poll(n) { poll!(n, identity, tracing::instrument) }
    #[fastrace::trace] fastrace(n) {
        leaf(n)
    }
    fastrace_async(n) { future!(n, fastrace::trace) }
    fastrace_poll(n) { poll!(n, with_fastrace) }
    puffin(n) { puffin::profile_function!(); leaf(n) }
}

/// A subject such as `ranges+tracing` runs under that layer.
fn subscriber(layer: &str) -> Dispatch {
    let registry = tracing_subscriber::registry();
    match layer {
        #[cfg(feature = "libraries")]
        "ranges" => registry.with(tracing_ranges::layer()).into(),
        "nvtx" => registry.with(nvtx::tracing::NvtxLayer::default()).into(),
        _ => registry.with(tracing_subscriber::layer::Identity::new()).into(),
    }
}

/// What must live for the whole run.
fn recorder(subject: &str, path: String) -> Box<dyn Any> {
    match subject.split('_').next().unwrap() {
        "tracing" => {
            let (layer, flush) =
                tracing_chrome::ChromeLayerBuilder::new().file(path).include_args(true).build();
            tracing_subscriber::registry().with(layer).init();
            Box::new(flush)
        }
        "fastrace" => {
            fastrace::set_reporter(Discard, Default::default());
            Box::new(())
        }
        "puffin" => {
            puffin::set_scopes_on(true);
            Box::new(())
        }
        #[cfg(feature = "live")]
        _ if path == "stats" => Box::new(range_trace::stats()),
        #[cfg(feature = "live")]
        _ => Box::new(range_trace::record(path).unwrap()),
        #[cfg(not(feature = "live"))]
        _ => panic!("ranges are compiled out"),
    }
}

/// callgrind counts only inside this, which leaves other threads out.
#[unsafe(no_mangle)]
#[inline(never)]
fn measured_loop(subject: fn(u64) -> u64, calls: u64) {
    (1_000_000..1_000_000 + calls).for_each(|n| _ = black_box(subject)(n));
}

fn burst(subject: fn(u64) -> u64, calls: u64) -> (Duration, u64) {
    // puffin hands over its events when the outermost scope ends, which is not part of the burst.
    puffin::GlobalProfiler::lock().new_frame();
    puffin::profile_scope!("burst");
    let (allocations, start) = (ALLOCATIONS.get(), Instant::now());
    measured_loop(subject, calls);
    (start.elapsed(), ALLOCATIONS.get() - allocations)
}

fn print_median(count: usize, ratio: impl Fn() -> f64) {
    println!("{} 0", median((0..count).map(|_| ratio())));
}

fn main() {
    let [_, name, calls, bursts] = <[String; 4]>::try_from(Vec::from_iter(env::args())).unwrap();
    let name = name.trim_start_matches("dlopen_").trim_start_matches("debug_");
    let (calls, bursts) = (calls.parse().unwrap(), bursts.parse().unwrap());
    let (layer, own_name) = name.split_once('+').map_or((None, name), |(l, own)| (Some(l), own));
    layer.into_iter().for_each(|layer| subscriber(layer).init());
    let subject = match own_name {
        #[cfg(feature = "libraries")]
        "library_constant" => marked_library::constant,
        #[cfg(feature = "libraries")]
        "library_payload" => marked_library::payload,
        _ => SUBJECTS.iter().find(|subject| subject.0 == own_name).unwrap().1,
    };
    let recorder = env::var("RECORD").ok().map(|path| recorder(name, path));
    // A recorder gets the time to write each burst out.
    let rest = Duration::from_millis(if recorder.is_some() && bursts > 1 { 250 } else { 0 });
    if env::var_os("PAIRED").is_some() {
        return print_median(bursts, || {
            thread::sleep(rest);
            let [plain, marked, clock] =
                [plain, subject, two_clock_reads].map(|f| burst(f, calls).0);
            (marked - plain).div_duration_f64(clock - plain)
        });
    }
    if let (Some(own), Ok(rival)) = (layer, env::var("RIVAL")) {
        let both = [own, &rival].map(subscriber);
        return print_median(bursts, || {
            let [own, rival] =
                both.each_ref().map(|layer| with_default(layer, || burst(subject, calls).0));
            own.div_duration_f64(rival)
        });
    }
    let run = || {
        subject(0);
        let mut results =
            Vec::from_iter((0..bursts).map(|_| (thread::sleep(rest), burst(subject, calls)).1));
        results.sort();
        results[0]
    };
    let others = 1..env::var("THREADS").map_or(1, |threads| threads.parse().unwrap());
    let (time, allocations) = thread::scope(|scope| {
        others.for_each(|_| _ = scope.spawn(run));
        run()
    });
    println!("{} {}", time.as_nanos() as f64 / calls as f64, allocations as f64 / calls as f64);
}
