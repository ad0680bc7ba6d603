//! Beginning a range.
//!
//! Only the test of the gate is inlined into marked code. The rest is behind `#[cold]` calls. Lazy
//! options are a closure, which hands their values over while its temporaries live:
//!
//! ```text
//! let guard;
//! if let Some(site) = SITE.active() {
//!     guard = site.open_with::<PushPop>(|opener| opener.begin(None, &[], Some(payload(&xs.len()))));
//! }
//! ```

use super::callsite::Callsite;
use super::guard::Open;
use super::route::{NO_VALUES, OpenRange, Route};
use crate::marked::form::{Form, PushPop};
use core::fmt::Arguments;
use range_backend::support::follower::Id;
use range_backend::support::guards::{ErrnoGuard, is_guarded};
use range_backend::{Field, Kind, Payload, ReentrancyGuard, Values};

/// A site whose gate was not null, with what was in that.
#[derive(Clone, Copy)]
pub struct Active {
    pub(super) site: &'static Callsite,
    route: &'static Route,
}

impl Callsite {
    #[inline(always)]
    #[expect(clippy::question_mark)]
    pub fn active(&'static self) -> Option<Active> {
        // A closure or a `?` would be calls in a debug build.
        let Some(route) = self.gate.route() else { return None };
        Some(Active { site: self, route })
    }

    /// A push/pop range around one step of an adapter.
    #[inline(always)]
    pub fn around<R>(&'static self, step: impl FnOnce() -> R) -> R {
        let Some(site) = self.active() else { return step() };
        let _range = site.open::<PushPop>();
        step()
    }

    /// Whether a range that began here now would go to any backend.
    #[inline]
    pub fn is_listening(&'static self) -> bool {
        self.active().and_then(|site| site.if_listening(|_| ())).is_some()
    }
}

impl Active {
    /// Begins a range that has no lazy options.
    #[cold]
    #[inline(never)]
    pub fn open<F: Form>(self) -> Open<F> {
        let is_unguarded = matches!(F::KIND, Kind::PushPop) && self.route.guards_itself;
        Open::new(match self.route {
            route if is_unguarded && is_guarded() => route.refuse(),
            route if is_unguarded => route.begin(),
            Route { must_ask: true, .. } => self.ask_and_begin(),
            _ => begin_raw::<F>(self.route),
        })
    }

    #[inline(never)]
    fn ask_and_begin(self) -> OpenRange {
        self.if_listening(|route| route.begin_with(&NO_VALUES)).unwrap_or(OpenRange::NOWHERE)
    }

    /// Begins a range with the values of `options`, which runs only if a backend listens.
    ///
    /// Taken by value, the closure costs an idle range nothing. Made `dyn`, it shares all the rest.
    #[cold]
    #[inline(never)]
    pub fn open_with<F: Form>(self, mut options: impl FnMut(Opener<'_>)) -> Open<F> {
        self.open_with_dyn(&mut options)
    }

    #[inline(never)]
    fn open_with_dyn<F: Form>(self, options: &mut dyn FnMut(Opener<'_>)) -> Open<F> {
        // This ends the range if dropping the options' temporaries panics.
        let mut open = Open::new(OpenRange::NOWHERE);
        self.evaluate(options, &mut |_, route, values| open.range = route.begin_with(values));
        open
    }

    /// Runs `options`, whose values go to `deliver`. Returns `false` if no backend listens.
    #[inline]
    pub(super) fn evaluate(
        self,
        options: &mut dyn FnMut(Opener<'_>),
        deliver: &mut Deliver<'_>,
    ) -> bool {
        self.if_listening(|route| {
            options(Opener { site: self.site, route, parent: None, future: None, deliver })
        })
        .is_some()
    }

    /// Runs `work` under the guards, if this thread has none yet and a backend wants the range.
    #[inline]
    pub(super) fn if_listening<R>(self, work: impl FnOnce(&'static Route) -> R) -> Option<R> {
        let Some(_guard) = ReentrancyGuard::try_enter() else {
            self.route.refuse();
            return None;
        };
        let _errno = ErrnoGuard::save();
        self.site.listening(self.route).map(work)
    }
}

/// It is generic for the same reason as `guard::end`.
#[inline(never)]
#[expect(clippy::extra_unused_type_parameters)]
fn begin_raw<F>(route: &'static Route) -> OpenRange {
    ReentrancyGuard::try_enter().map_or(OpenRange::NOWHERE, |_guard| route.begin())
}

type Deliver<'a> = dyn FnMut(&'static Callsite, &'static Route, &Values<'_>) + 'a;

/// What the closure of the lazy options gets. If it doesn't call [`begin`](Self::begin), there is no range.
pub struct Opener<'a> {
    site: &'static Callsite,
    route: &'static Route,
    parent: Option<Id>,
    future: Option<Id>,
    deliver: &'a mut Deliver<'a>,
}

impl Opener<'_> {
    /// For `generics`. Returns `false` if nobody wants the range of this instantiation.
    pub fn select_type(&mut self, closure: &'static str) -> bool {
        self.select(self.site.instance_for_type(closure))
    }

    /// For a name that may be a constant, whose `text` this is if it is a `&str`. Returns `false`
    /// if nobody wants the range of this name.
    pub fn select_name(&mut self, text: Option<&str>) -> bool {
        let own = self.route.metadata;
        !own.is_template() && text == Some(own.name())
            || self.select(self.site.instance_for_name(text))
    }

    fn select(&mut self, instance: &'static Callsite) -> bool {
        let Some(route) = instance.gate.route().and_then(|route| instance.listening(route)) else {
            return false;
        };
        self.site = instance;
        self.route = route;
        true
    }

    pub fn with_parent(self, parent: Option<Id>) -> Self {
        Self { parent, ..self }
    }

    /// Makes the range a poll of this future.
    pub(crate) fn with_future(self, future: Option<Id>) -> Self {
        Self { future, ..self }
    }

    /// `name` counts only if the site's names are formatted.
    #[inline(never)]
    pub fn begin(
        self,
        name: Option<Arguments<'_>>,
        fields: &[Field<'_>],
        payload: Option<Payload>,
    ) {
        let mut values = Values::new();
        if let Some(name) = name.filter(|_| self.route.metadata.is_template()) {
            values.set_name(&name);
        }
        fields.iter().for_each(|field| values.add(field));
        values.set_payload(payload);
        values.parent = self.parent;
        values.future = self.future;
        (self.deliver)(self.site, self.route, &values);
    }
}
