//! Beginning a range, and adding fields to it.
//!
//! Only the test of the gate is inlined into marked code. The rest is behind `#[cold]` calls. The
//! lazy options are evaluated in a closure. The closure passes their values to an [`Opener`]
//! instead of returning them, because the values may borrow its temporaries:
//!
//! ```text
//! let guard;
//! if let Some(site) = SITE.active() {
//!     guard = site.open_with::<PushPop>(|opener| opener.begin(None, &[], &[], Some(payload(&xs.len()))));
//! }
//! ```

use super::guard::Open;
use super::route::{Callsite, Links, OpenRange, Route};
use crate::marked::form::{Form, PushPop};
use core::fmt::Arguments;
use range_backend::{Field, Fields, Payload, Values};
use range_sys::guard::{BackendGuard, ErrnoGuard, ReentrancyGuard};
use range_sys::owned::OwnedValues;
use range_sys::text::Text;

/// A site whose gate was not null, and the route that the gate had.
#[derive(Clone, Copy)]
pub struct Active {
    pub(super) site: &'static Callsite,
    pub(super) route: &'static Route,
}

impl Callsite {
    #[inline(always)]
    #[expect(clippy::question_mark)]
    pub fn active(&'static self) -> Option<Active> {
        // A closure or a `?` would add function calls in a debug build.
        let Some(route) = self.gate.route() else { return None };
        Some(Active { site: self, route })
    }

    /// Runs `step`, which is one step of an adapter, inside a push/pop range.
    #[inline(always)]
    pub fn around<R>(&'static self, step: impl FnOnce() -> R) -> R {
        let Some(site) = self.active() else { return step() };
        let _range = site.open::<PushPop>();
        step()
    }
}

impl Active {
    /// Begins a range that has no lazy options.
    #[cold]
    #[inline(never)]
    pub fn open<F: Form>(self) -> Open<F> {
        Open::new(match BackendGuard::try_enter() {
            Some(_guard) => self.route.begin(self.site),
            None => self.route.refuse(),
        })
    }

    /// Begins a range with the values from the closure `options`, which runs only if a backend
    /// listens.
    ///
    /// The closure runs at most once. It is `FnMut` instead of `FnOnce` so that an option can't
    /// move an argument of the marked function.
    #[cold]
    #[inline(never)]
    pub fn open_with<F: Form>(self, options: impl FnMut(Opener<'_>)) -> Open<F> {
        // The guard exists before the range begins, so that the range still ends if the destructor
        // of an option's temporary panics.
        let mut open = Open::new(OpenRange::none());
        self.evaluate(options, &mut |active, values, links| {
            open.range = active.route.begin_with(values, links);
        });
        open
    }

    /// Runs `options`, which passes its values to `deliver`. Returns `false`, without running it,
    /// if no backend listens or the thread holds a re-entrancy guard.
    #[inline(always)]
    pub(super) fn evaluate(
        self,
        options: impl FnOnce(Opener<'_>),
        deliver: &mut Deliver<'_>,
    ) -> bool {
        self.if_listening(|active| options(Opener { active, links: Links::default(), deliver }))
            .is_some()
    }

    /// Runs `work` with a re-entrancy guard held and `errno` saved. Returns `None` instead if the
    /// thread already holds a re-entrancy guard, or if no backend wants the range.
    #[inline(always)]
    pub(super) fn if_listening<R>(self, work: impl FnOnce(Self) -> R) -> Option<R> {
        let Some(_guard) = ReentrancyGuard::try_enter() else {
            self.route.refuse();
            return None;
        };
        let active = self.listening()?;
        let _errno = ErrnoGuard::save();
        Some(work(active))
    }

    /// Whether a range that began here now would go to any backend.
    #[inline]
    pub fn is_listening(self) -> bool {
        ReentrancyGuard::try_enter().is_some_and(|_guard| self.listening().is_some())
    }

    /// Returns the site with its resolved route, if a backend wants a range. The caller must hold a
    /// re-entrancy guard.
    #[inline(always)]
    fn listening(self) -> Option<Self> {
        Some(Self { route: self.route.listening_route(self.site)?, ..self })
    }
}

/// The callback that receives the values of the lazy options.
type Deliver<'a> = dyn FnMut(Active, &Values<'_>, Links) + 'a;

/// The argument of the closure that evaluates the lazy options. If the closure doesn't call
/// [`begin`](Self::begin), as when `when` is false, no range begins.
pub struct Opener<'a> {
    pub(super) active: Active,
    links: Links,
    deliver: &'a mut Deliver<'a>,
}

impl Opener<'_> {
    /// Redirects the range to an instance of the site. Returns `false` if no backend wants the
    /// instance's range.
    pub(super) fn select(&mut self, instance: &'static Callsite) -> bool {
        instance.active().and_then(Active::listening).map(|active| self.active = active).is_some()
    }

    #[inline]
    pub fn with_parent(self, parent: Option<OpenRange>) -> Self {
        Self { links: Links { parent, ..self.links }, ..self }
    }

    /// Makes the range a poll of this future, which has had so many polls.
    #[inline]
    pub(crate) fn with_future(self, future: Option<(OpenRange, u32)>) -> Self {
        Self { links: Links { future, ..self.links }, ..self }
    }

    /// Passes the values on to begin the range. This is inlined so that the compiler can remove the
    /// steps for the options that the site doesn't have.
    #[inline(always)]
    pub fn begin(
        self,
        name: Option<Arguments<'_>>,
        args: &[Field<'_>],
        fields: &[Field<'_>],
        payload: Option<Payload>,
    ) {
        match Fields::new(fields).filter(|_| args.is_empty()) {
            Some(fields) => {
                self.deliver(name, Values::new().with_fields(fields).with_payload(payload))
            }
            None => self.format_and_deliver(name, args, fields, payload),
        }
    }

    #[inline(never)]
    fn format_and_deliver(
        self,
        name: Option<Arguments<'_>>,
        args: &[Field<'_>],
        fields: &[Field<'_>],
        payload: Option<Payload>,
    ) {
        OwnedValues::with_formatted(args, fields, |values| {
            self.deliver(name, values.with_payload(payload))
        });
    }

    /// Calls the `deliver` callback. `name` is ignored unless the site's name is a template.
    #[inline(always)]
    fn deliver(self, name: Option<Arguments<'_>>, values: Values<'_>) {
        match name.filter(|_| self.active.site.metadata().is_template()) {
            Some(name) => {
                (self.deliver)(
                    self.active,
                    &values.with_name(Text::new().push_c(name)),
                    self.links,
                );
            }
            None => (self.deliver)(self.active, &values, self.links),
        }
    }
}

impl OpenRange {
    /// Runs the closure that evaluates the fields of an `nvtx_record!`, if the range is open in any
    /// backend.
    #[cold]
    #[inline(never)]
    pub fn evaluate(self, mut fields: impl FnMut(Self)) {
        if self.is_live()
            && let Some(_guard) = ReentrancyGuard::try_enter()
        {
            let _errno = ErrnoGuard::save();
            fields(self);
        }
    }

    /// Adds `fields` to the range. The closure given to [`evaluate`](Self::evaluate) calls this.
    pub fn record(self, fields: &[Field<'_>]) {
        match Fields::new(fields) {
            _ if fields.is_empty() => {}
            Some(fields) => self.record_fields(fields),
            None => OwnedValues::with_formatted(&[], fields, |values| {
                self.record_fields(values.fields())
            }),
        }
    }
}
