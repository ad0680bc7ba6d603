//! Beginning a range that has lazy options.
//!
//! The macros put those in a closure, which runs only while a backend listens. It hands the values
//! over while their temporaries live:
//!
//! ```text
//! |call| if when { let open = call.begin(Some(payload(&xs.len()))); open } else { call.decline() }
//! ```

use super::guard::{Guard, Open};
use super::instance;
use super::route::Route;
use super::site::Site;
use crate::errno::ErrnoGuard;
use crate::field::Field;
use crate::form::{Counter, Form, Mark, PushPop, StartEnd};
use crate::payload::Payload;
use crate::support::atomic_ref::Peeked;
use crate::support::reentrancy::ReentrancyGuard;
use crate::support::text::{STORAGE, Text};
use crate::values::{Details, Fields, Values};
use core::fmt::{Arguments, Debug, Write};
use core::marker::PhantomData;

/// One call of a site, between the test of its gate and the beginning of its range.
pub struct Call<F> {
    route: &'static Route,
    site: &'static Site,
    form: PhantomData<F>,
}

/// What a form of range does with the values of a call.
pub trait Deliver {
    type Outcome;

    /// The outcome of a call that has no range.
    fn declined() -> Self::Outcome;

    fn deliver(site: &'static Site, route: &'static Route, values: &Values<'_>) -> Self::Outcome;
}

macro_rules! begins_a_range {
    ($($form:ty),*) => {$(
        impl Deliver for $form {
            type Outcome = Open<Self>;

            #[inline]
            fn declined() -> Open<Self> {
                Open::nowhere()
            }

            #[inline]
            fn deliver(_: &Site, route: &'static Route, values: &Values<'_>) -> Open<Self> {
                Open::begin(route, values)
            }
        }
    )*};
}

begins_a_range!(PushPop, StartEnd, Mark, Counter);

impl Site {
    #[inline(always)]
    pub fn open_with<F: Form + Deliver<Outcome = Open<F>>>(
        &'static self,
        skip: bool,
        options: impl FnMut(Call<F>) -> Open<F>,
    ) -> Guard<F> {
        if !skip && let Some(route) = self.gate.peek() {
            return Guard::new(evaluate(self, route, options));
        }
        Guard::IDLE
    }
}

/// Runs the closure of a site's lazy options, if a backend wants its range.
///
/// Taken by value, the closure costs an idle range nothing. Made `dyn`, it shares all the rest.
#[cold]
#[inline(never)]
pub fn evaluate<F: Deliver>(
    site: &'static Site,
    route: Peeked<Route>,
    mut options: impl FnMut(Call<F>) -> F::Outcome,
) -> F::Outcome {
    evaluate_dyn(site, route, &mut options)
}

#[inline(never)]
pub(super) fn evaluate_dyn<F: Deliver>(
    site: &'static Site,
    route: Peeked<Route>,
    options: &mut dyn FnMut(Call<F>) -> F::Outcome,
) -> F::Outcome {
    #[inline(never)]
    fn indirect<F: Deliver>(
        site: &'static Site,
        route: &'static Route,
        options: &mut dyn FnMut(Call<F>) -> F::Outcome,
    ) -> F::Outcome {
        let begin = |route| options(Call { site, route, form: PhantomData });
        site.if_listening(route, begin).unwrap_or_else(F::declined)
    }

    // The same, for the commonest case, with no call before the options that registers must survive.
    let route = route.get();
    if route.is_direct_and_unguarded()
        && let Some(_errno) = ErrnoGuard::quickly()
    {
        let _guard = ReentrancyGuard::enter();
        return options(Call { site, route, form: PhantomData });
    }
    indirect(site, route, options)
}

impl<F: Deliver> Call<F> {
    #[inline]
    pub fn decline(self) -> F::Outcome {
        F::declined()
    }

    /// The template, if the site's names are formatted.
    #[inline]
    pub(crate) fn template(&self) -> Option<&'static str> {
        self.route.metadata.is_template().then(|| self.route.metadata.name())
    }

    /// For `generics`. Returns `false` if nobody wants the range of this instantiation.
    pub fn select_type(&mut self, closure: &'static str) -> bool {
        self.select(instance::of_type(self.site, self.route.metadata, closure))
    }

    /// For a name that may be a constant, whose `text` this is if it is a `&str`. Returns `false`
    /// if nobody wants the range of this name.
    pub fn select_name(&mut self, text: Option<&str>) -> bool {
        let own = self.route.metadata;
        !own.is_template() && text == Some(own.name()) || self.select(instance::of_text(own, text))
    }

    fn select(&mut self, site: &'static Site) -> bool {
        let route = site.gate.peek().and_then(|route| site.listening(route.get()));
        route.map(|route| (self.site, self.route) = (site, route)).is_some()
    }

    #[inline]
    pub fn begin(self, payload: Option<Payload>) -> F::Outcome {
        F::deliver(self.site, self.route, &Values { payload, details: None })
    }

    /// For a constant name and no args.
    #[inline]
    pub fn begin_with_fields(self, fields: &[Field<'_>], payload: Option<Payload>) -> F::Outcome {
        let Some(fields) = Fields::without_text(fields) else {
            return self.begin_with_text(None, &[], fields, payload);
        };
        let details = Details { site: self.route.metadata, parts: "", fields };
        F::deliver(self.site, self.route, &Values { payload, details: Some(&details) })
    }

    /// A `Display` or `Debug` that fails keeps what it wrote.
    #[inline(never)]
    pub fn begin_with_text(
        self,
        name: Option<Arguments<'_>>,
        args: &[&dyn Debug],
        fields: &[Field<'_>],
        payload: Option<Payload>,
    ) -> F::Outcome {
        let site = self.route.metadata;
        let mut storage = STORAGE;
        let mut text = Text::new(&mut storage);
        match name.filter(|_| site.is_template()) {
            Some(name) => {
                _ = text.write_fmt(name);
                text.end_part();
            }
            None if !args.is_empty() => text.end_part(),
            None if fields.is_empty() => return self.begin(payload),
            None => {}
        }
        for arg in args {
            _ = write!(text, "{arg:?}");
            text.end_part();
        }
        let (fields, parts) = Fields::format(fields, &mut text);
        let details = Details { site, parts, fields };
        F::deliver(self.site, self.route, &Values { payload, details: Some(&details) })
    }
}
