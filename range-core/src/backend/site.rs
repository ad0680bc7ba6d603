//! Sites that are made at run time.

use crate::engine::{Callsite, Guard, Internal, OpenRange, Opener};
use crate::marked::declaration::Declaration;
use crate::marked::form::{Form, Mark, PushPop, StartEnd};
use crate::marked::record::Recordable;
use crate::start::{Parent, StartGuard, start_guard};
use core::fmt::{self, Arguments, Debug};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use range_backend::{Field, Kind, Metadata, Payload};
use range_sys::arena;

/// A site that is made at run time. The switch, the filter and the throttle apply to it.
///
/// ```
/// use range_core::backend::{Call, Field, Kind, Metadata, Site, Value};
///
/// let site = Site::new(Metadata::new("conv2d", Kind::PushPop).with_records());
/// for rows in 0..3 {
///     let range = site.begin(Call::new().fields(&[Field::new("rows", Value::Unsigned(rows))]));
///     range.record(&[Field::display("status", &"done")]);
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Site(&'static Callsite);

impl Site {
    /// Makes a site. A site is never freed, so make each one once and keep it.
    #[must_use]
    pub fn new(metadata: Metadata) -> Self {
        // The field names are unknown, because each call may have different fields. A `Task` may be
        // dropped long after its work is done, so its last poll counts as its end.
        let metadata = metadata.with_field_names(&(&[] as &[_])).with_end_at_last_poll();
        Self(arena::leak(Callsite::new(Declaration::of(metadata))))
    }

    /// Whether a call on this thread now would reach any backend. If not, the caller need not
    /// compute the call's values.
    #[inline]
    #[must_use]
    pub fn is_listening(self) -> bool {
        self.0.active().is_some_and(|site| site.is_listening())
    }

    /// Whether the site is known to reach no backend on any thread, until the
    /// [settings change](super::watch_settings). That is found out by its first call.
    ///
    /// ```
    /// use range_core::backend::{Call, Kind, Metadata, Site};
    ///
    /// let site = Site::new(Metadata::new("job", Kind::PushPop));
    /// drop(site.begin(Call::new()));
    /// assert!(site.is_idle());
    /// ```
    #[inline]
    #[must_use]
    pub fn is_idle(self) -> bool {
        self.0.active().is_none()
    }

    /// Whether a [`task`](Self::task) of this site could reach a backend. If not, the caller need
    /// not create a task.
    ///
    /// ```
    /// use range_core::backend::{Kind, Metadata, Site};
    ///
    /// let site = Site::new(Metadata::new("job", Kind::PushPop));
    /// assert!(!site.is_listening() && !site.wants_tasks());
    /// ```
    #[inline]
    #[must_use]
    pub fn wants_tasks(self) -> bool {
        self.0.active().is_some_and(|site| site.may_be_followed())
    }

    /// Begins a range, marks an instant or samples a counter, as the site's [`Kind`] says.
    ///
    /// Push/pop ranges have to be dropped in the reverse of the order that they began in.
    #[inline]
    pub fn begin(self, call: Call<'_>) -> Range {
        Range(match self.0.declaration.metadata.kind() {
            Kind::PushPop => Open::PushPop(self.open(call)),
            Kind::StartEnd => Open::StartEnd(self.start(call)),
            // `Mark` serves for a counter too, because the route knows the site's kind.
            _ => {
                self.open::<Mark>(call);
                Open::Nothing
            }
        })
    }

    /// Like [`begin`](Self::begin), but returns a guard that can end the range on another thread.
    ///
    /// ```
    /// use range_core::backend::{Call, Field, Kind, Metadata, Site};
    ///
    /// let request = Site::new(Metadata::new("request", Kind::StartEnd)).start(Call::new());
    /// std::thread::spawn(move || request.record(&[Field::debug("status", &200)])).join().unwrap();
    /// ```
    ///
    /// # Panics
    ///
    /// If the site's kind is not [`Kind::StartEnd`].
    #[inline]
    #[track_caller]
    pub fn start(self, call: Call<'_>) -> StartGuard {
        assert!(
            self.0.declaration.metadata.kind() == Kind::StartEnd,
            "`start` needs a site of `Kind::StartEnd`; use `begin`"
        );
        start_guard(self.open::<StartEnd>(call), ())
    }

    /// Creates a [`Task`]: one logical call of a push/pop site that may be entered many times, on
    /// any thread, in the way that a future is polled.
    ///
    /// ```
    /// use range_core::backend::{Call, Kind, Metadata, Site};
    ///
    /// let site = Site::new(Metadata::new("job", Kind::PushPop));
    /// let job = site.task(Call::new());
    /// for _slice in 0..3 {
    ///     let _range = site.begin(Call::new().poll_of(&job));
    /// }
    /// ```
    #[must_use]
    pub fn task(self, call: Call<'_>) -> Task {
        let future = self.0.active().map(|site| site.follow(|opener| call.open(opener)));
        Task(future.unwrap_or(Guard::IDLE), AtomicU32::new(0))
    }

    #[inline]
    fn open<F: Form>(self, call: Call<'_>) -> Guard<F> {
        match self.0.active() {
            Some(site) if call.is_empty() => Guard::new(site.open()),
            Some(site) => Guard::new(site.open_with(|opener| call.open(opener))),
            None => Guard::IDLE,
        }
    }
}

/// The values for one call of a [`Site`]. Nothing is formatted unless a backend listens.
///
/// ```
/// use range_core::Payload;
/// use range_core::backend::{Call, Kind, Metadata, Site};
///
/// let site = Site::new(Metadata::new("memory of {gpu}", Kind::Counter).with_formatted_names());
/// _ = site.begin(Call::new().name(format_args!("memory of {}", 0)).payload(Payload::Unsigned(512)));
/// ```
#[derive(Clone, Copy, Default)]
#[must_use]
pub struct Call<'a> {
    name: Option<Arguments<'a>>,
    payload: Option<Payload>,
    fields: &'a [Field<'a>],
    parent: Option<OpenRange>,
    future: Option<(OpenRange, u32)>,
}

impl<'a> Call<'a> {
    /// A call with no values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the name. It is ignored unless the site was made [with formatted
    /// names](Metadata::with_formatted_names).
    pub fn name(self, name: Arguments<'a>) -> Self {
        Self { name: Some(name), ..self }
    }

    /// Sets the payload, or the sample of a counter.
    pub fn payload(self, payload: Payload) -> Self {
        Self { payload: Some(payload), ..self }
    }

    /// Sets the fields.
    pub fn fields(self, fields: &'a [Field<'a>]) -> Self {
        Self { fields, ..self }
    }

    /// Sets the parent, as the option `parent` does. `parent` is a [`StartGuard`] or a [`Task`].
    pub fn parent(self, parent: &impl Parent) -> Self {
        Self { parent: parent.id(), ..self }
    }

    /// Makes a push/pop range part of `task`. [`Site::task`] has an example.
    pub fn poll_of(self, task: &Task) -> Self {
        let polls = task.1.load(Relaxed);
        task.1.store(polls.saturating_add(1), Relaxed);
        Self { future: task.id().map(|future| (future, polls)), ..self }
    }

    #[inline]
    fn is_empty(&self) -> bool {
        matches!(self, Self { name: None, payload: None, fields: [], parent: None, future: None })
    }

    fn open(self, opener: Opener<'_>) {
        opener.with_parent(self.parent).with_future(self.future).begin(
            self.name,
            &[],
            self.fields,
            self.payload,
        );
    }
}

/// One logical call from [`Site::task`], which ends when this is dropped.
///
/// In a range-trace report, a task lasts from the beginning of its first range to the end of its
/// last. Other tools get only the individual ranges.
pub struct Task(Guard<Internal>, AtomicU32);

impl Default for Task {
    fn default() -> Self {
        Self(Guard::IDLE, AtomicU32::new(0))
    }
}

impl Task {
    /// Whether a backend follows this task. If not, a task that [`Site::task`] creates later may be
    /// followed, for example after a backend has been installed.
    #[must_use]
    pub fn is_followed(&self) -> bool {
        self.id().is_some_and(OpenRange::is_live)
    }

    /// Adds fields, from any thread.
    pub fn record(&self, fields: &[Field<'_>]) {
        record(&self.0, fields);
    }
}

impl Parent for Task {
    fn id(&self) -> Option<OpenRange> {
        self.0.open_range()
    }
}

impl Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").finish_non_exhaustive()
    }
}

/// A range from [`Site::begin`], which ends when this is dropped.
#[must_use = "the range ends when this guard is dropped; bind it with `let`"]
pub struct Range(Open);

enum Open {
    PushPop(Guard<PushPop>),
    StartEnd(StartGuard),
    Nothing,
}

impl Range {
    /// Adds fields to the range. Make the site [`with_records`](Metadata::with_records), or a
    /// backend may put the fields on a separate mark instead.
    pub fn record(&self, fields: &[Field<'_>]) {
        match &self.0 {
            Open::PushPop(guard) => record(guard, fields),
            Open::StartEnd(guard) => guard.record(fields),
            Open::Nothing => {}
        }
    }
}

impl<T> StartGuard<T> {
    /// Adds fields as `nvtx_record!` does, for fields that are known only at run time.
    /// [`Site::start`] has an example.
    pub fn record(&self, fields: &[Field<'_>]) {
        record(self, fields);
    }
}

fn record(guard: &impl Recordable, fields: &[Field<'_>]) {
    if let Some(range) = guard.open_range() {
        range.evaluate(|range| range.record(fields));
    }
}

impl Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut call = f.debug_struct("Call");
        call.field("name", &self.name).field("payload", &self.payload);
        call.field("fields", &self.fields).finish_non_exhaustive()
    }
}

impl Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Site").field(&self.0.declaration.metadata).finish()
    }
}

impl Debug for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Range").finish_non_exhaustive()
    }
}
