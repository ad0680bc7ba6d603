//! The layer, which turns each callback from `tracing` into the right kind of range or mark.

use crate::entries::{self, OnClose, Shared, State, StateOwner};
use crate::missed_exits::{self, MissedExit, SpanKey};
use crate::values::{self, Values};
use crate::whole_life::SpanRange;
use crate::{idle_entries, levels, sites};
use range_core::backend::{Call, Field, Kind, Site, Value};
use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Event, LevelFilter, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Identity, Layer};
use tracing_subscriber::registry::{LookupSpan, SpanRef};

/// A layer in which each entry of a span is a push/pop range, and each event is a mark.
///
/// In a report, a span is one call under its parent. A range has the span's name and fields, and a
/// mark has the event's message, level and target. range-core's filter treats the target as the
/// module. The [crate] has an example.
#[must_use]
pub fn layer() -> RangeLayer {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    levels::watch();
    RangeLayer { kind: Kind::PushPop, number: COUNT.fetch_add(1, Relaxed) }
}

/// Whether any `RangeLayer` has ever found a backend listening to a span. Until then no span has a
/// range or any state, so the layers have nothing to look up or clean up.
static HAS_LISTENED: AtomicBool = AtomicBool::new(false);

/// The layer from [`layer()`].
#[derive(Debug)]
pub struct RangeLayer {
    kind: Kind,
    /// This layer's unique number. It is part of each [`SpanKey`], because two subscribers may give
    /// their spans the same ids.
    number: usize,
}

impl RangeLayer {
    /// Gives each span one start/end range, from when it is made until it closes.
    ///
    /// The range shows how long a task took, including its waits. In a report, the range is under
    /// that of its parent span.
    ///
    /// ```
    /// use tracing_subscriber::prelude::*;
    ///
    /// tracing_subscriber::registry().with(tracing_ranges::layer().whole_life()).init();
    /// let seen = range_trace::capture(|| {
    ///     let request = tracing::info_span!("request");
    ///     (0..3).for_each(|_| request.in_scope(|| {}));
    /// });
    /// assert_eq!(seen.names(), ["request"]);
    /// ```
    #[must_use]
    pub fn whole_life(mut self) -> Self {
        self.kind = Kind::StartEnd;
        self
    }

    fn key(&self, id: &Id) -> SpanKey {
        (self.number, id.into_u64())
    }

    /// The site of a span, if a tool wants its ranges from this thread now.
    #[inline]
    fn site(&self, metadata: &'static Metadata<'static>) -> Option<Site> {
        let site = sites::listening(metadata, self.kind)?;
        if !HAS_LISTENED.load(Relaxed) {
            HAS_LISTENED.store(true, Relaxed);
        }
        Some(site)
    }

    /// Looks up a span. Returns `None` without the lookup if no span can have a range or state yet.
    fn span<'a, S: Subscriber + for<'b> LookupSpan<'b>>(
        id: &Id,
        context: &'a Context<'_, S>,
    ) -> Option<SpanRef<'a, S>> {
        HAS_LISTENED.load(Relaxed).then(|| context.span(id))?
    }
}

impl Drop for RangeLayer {
    /// Ends the ranges of this layer's entries, because a layer that a reload has replaced is told
    /// of no more exits. This thread's ranges end now. Each other thread ends its ranges when it
    /// next enters, exits or closes a span.
    fn drop(&mut self) {
        if HAS_LISTENED.load(Relaxed) {
            missed_exits::add(MissedExit::Layer(self.number));
            entries::apply_missed_exits();
        }
    }
}

/// Whether a span needs [`Shared`] state, which holds its fields and its task.
fn needs_state(metadata: &Metadata<'_>, site: Site) -> bool {
    !metadata.fields().is_empty() || site.wants_tasks()
}

/// The state that the entries of a span share. It is created here if the span has none, as when the
/// span was made before a tool listened.
fn shared<'a>(key: SpanKey, span: &SpanRef<'a, impl LookupSpan<'a>>) -> Arc<Shared> {
    let mut extensions = span.extensions_mut();
    if let Some(StateOwner { shared, .. }) = extensions.get_mut() {
        return Arc::clone(shared);
    }
    let owner = StateOwner::new(key, State::default());
    let shared = Arc::clone(&owner.shared);
    extensions.insert(owner);
    shared
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for RangeLayer {
    fn max_level_hint(&self) -> Option<LevelFilter> {
        (!levels::wants_all()).then_some(LevelFilter::OFF)
    }

    /// Makes an idle layer pass for an `Option` layer that is `None`.
    ///
    /// tracing-subscriber lets a level hint of `OFF` silence the other layers, unless the hint
    /// comes from a `None` layer. It detects such a layer by downcasting, so an idle `RangeLayer`
    /// forwards the downcast to a real `None`.
    #[allow(unsafe_code)]
    unsafe fn downcast_raw(&self, id: TypeId) -> Option<*const ()> {
        static NONE: Option<Identity> = None;
        match id == TypeId::of::<Self>() {
            true => Some(std::ptr::from_ref(self).cast()),
            false if levels::wants_all() => None,
            // SAFETY: the `None` layer returns a pointer to a static of the requested type, if any.
            false => unsafe { Layer::<S>::downcast_raw(&NONE, id) },
        }
    }

    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        levels::detect_probe(metadata);
        true
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if levels::wants_all()
            && let Some(site) = self.site(attributes.metadata())
            && (self.kind == Kind::StartEnd || needs_state(attributes.metadata(), site))
            && let Some(span) = context.span(id)
        {
            let values = Values::of(|visitor| attributes.record(visitor));
            let mut ancestors = span.scope().skip(1);
            if self.kind == Kind::StartEnd {
                let parent = ancestors
                    .find_map(|ancestor| ancestor.extensions().get::<SpanRange>().cloned());
                let range = SpanRange::begin(site, &values, parent.as_ref());
                // Another `RangeLayer` may have stored a range already. The binding makes that
                // range end after the lock on the extensions is released.
                let _replaced = span.extensions_mut().replace(range);
                return;
            }
            // Only an explicit parent is passed on. A contextual parent is entered, so its range is
            // open on this thread already, and ranges of marked code may lie between it and this
            // span.
            let owner = |ancestor: SpanRef<'_, S>| {
                ancestor.extensions().get::<StateOwner>().map(|owner| Arc::clone(&owner.shared))
            };
            let parent = attributes.parent().and_then(|_| ancestors.find_map(owner));
            let call = parent.map_or(Call::new(), |parent| Call::new().parent(&parent.lock().task));
            let task = site.task(call.fields(&values.since(0)));
            let owner = StateOwner::new(self.key(id), State { values, task });
            let _replaced = span.extensions_mut().replace(owner);
        }
    }

    fn on_record(&self, id: &Id, record: &Record<'_>, context: Context<'_, S>) {
        let values = || Values::of(|visitor| record.record(visitor));
        if self.kind == Kind::StartEnd {
            let range = Self::span(id, &context)
                .and_then(|span| span.extensions().get::<SpanRange>().cloned());
            range.inspect(|range| range.record(&values()));
        } else if levels::wants_all()
            && let Some(span) = context.span(id)
            && self.site(span.metadata()).is_some()
        {
            let values = values();
            let shared = shared(self.key(id), &span);
            let mut state = shared.lock();
            state.task.record(&values.since(0));
            state.values.update(values);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if self.kind != Kind::PushPop {
            return;
        }
        let key = self.key(id);
        if levels::wants_all()
            && let Some(span) = context.span(id)
            && let Some(site) = self.site(span.metadata())
        {
            let shared = needs_state(span.metadata(), site).then(|| shared(key, &span));
            let _replaced = shared.is_none().then(|| span.extensions_mut().replace(OnClose));
            entries::enter(key, site, shared);
        } else {
            idle_entries::enter(key);
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        let (key, has_listened) = (self.key(id), HAS_LISTENED.load(Relaxed));
        let was_entered_here = || has_listened && entries::exit(key) || idle_entries::exit(key);
        if self.kind == Kind::PushPop && !was_entered_here() && has_listened {
            // This thread has no record of the entry, so the entry may be on another thread.
            missed_exits::add(MissedExit::Entry(key));
        }
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        if self.kind == Kind::StartEnd
            && let Some(span) = Self::span(&id, &context)
        {
            let _ends_outside_the_lock = span.extensions_mut().remove::<SpanRange>();
        } else if HAS_LISTENED.load(Relaxed) {
            entries::close(self.key(&id));
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if !range_core::is_listening() {
            return;
        }
        let metadata = event.metadata();
        let log_target = values::log_target(event);
        let site = match &log_target {
            Some(target) => sites::listening_to_log(metadata, target),
            None => sites::listening(metadata, Kind::Mark),
        };
        let Some(site) = site else { return };
        let mut values = Values::of(|visitor| event.record(visitor));
        if log_target.is_some() {
            values.remove_log_metadata();
        }
        let message = values.take("message");
        let name = message.as_deref().unwrap_or(metadata.name());
        let mut fields = values.since(0);
        let from_metadata = [
            ("level", metadata.level().as_str()),
            ("target", log_target.as_deref().unwrap_or(metadata.target())),
        ];
        fields.extend(
            from_metadata
                .into_iter()
                .filter(|(name, _)| !values.has(name))
                .map(|(name, text)| Field::new(name, Value::Text(text))),
        );
        _ = site.begin(Call::new().name(format_args!("{name}")).fields(&fields));
    }
}
