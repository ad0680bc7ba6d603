//! The layer, which hands each of tracing's calls to the right kind of range.

use crate::entries::{self, Owner, Span};
use crate::values::Values;
use crate::whole_life::Life;
use crate::{sites, unranged};
use range_core::backend::{Call, Kind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::{LookupSpan, SpanRef};

/// A layer in which each entry of a span is a push/pop range, and each event is a mark.
///
/// A range has the span's name and fields, and a mark has the event's message. The target is the
/// module, for range-core's filter. The [crate] has an example.
#[must_use]
pub fn layer() -> RangeLayer {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    RangeLayer {
        kind: Kind::PushPop,
        number: COUNT.fetch_add(1, Relaxed),
        has_listened: AtomicBool::new(false),
    }
}

/// The layer from [`layer()`].
#[derive(Debug)]
pub struct RangeLayer {
    kind: Kind,
    /// Two subscribers may give their spans the same ids.
    number: usize,
    /// Until it has, no span has anything of this layer's.
    has_listened: AtomicBool,
}

impl RangeLayer {
    /// Gives each span one start/end range, from when it is made until it closes.
    ///
    /// That shows how long a task took, with its waits. Nothing nests in such a range.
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
    pub fn whole_life(self) -> Self {
        Self { kind: Kind::StartEnd, ..self }
    }

    /// Whether any tool listens to this thread.
    fn is_listening(&self) -> bool {
        let is_listening = range_core::is_listening();
        if is_listening && !self.has_listened.load(Relaxed) {
            self.has_listened.store(true, Relaxed);
        }
        is_listening
    }

    /// Gives `None` at once if no span can have anything of this layer's.
    fn span<'a, S: Subscriber + for<'b> LookupSpan<'b>>(
        &self,
        id: &Id,
        context: &'a Context<'_, S>,
    ) -> Option<SpanRef<'a, S>> {
        self.has_listened.load(Relaxed).then(|| context.span(id))?
    }
}

/// What the entries of a span share. One that was made before a tool listened has none yet.
fn shared<'a>(span: &SpanRef<'a, impl LookupSpan<'a>>) -> Arc<Span> {
    let mut extensions = span.extensions_mut();
    if let Some(Owner(shared)) = extensions.get_mut() {
        return Arc::clone(shared);
    }
    let new = Arc::default();
    extensions.insert(Owner(Arc::clone(&new)));
    new
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for RangeLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let has_work = self.kind == Kind::StartEnd || !attributes.values().is_empty();
        if has_work
            && self.is_listening()
            && let Some(site) = sites::listening(attributes.metadata(), self.kind)
            && let Some(span) = context.span(id)
        {
            let values = Values::of(|visitor| attributes.record(visitor));
            if self.kind == Kind::PushPop {
                shared(&span).lock().values = values;
            } else {
                let life = Life::begin(site, &values);
                let _that_of_an_equal_layer = span.extensions_mut().replace(life);
            }
        }
    }

    fn on_record(&self, id: &Id, record: &Record<'_>, context: Context<'_, S>) {
        let values = || Values::of(|visitor| record.record(visitor));
        if self.kind == Kind::StartEnd {
            let life =
                self.span(id, &context).and_then(|span| span.extensions().get::<Life>().cloned());
            life.inspect(|life| life.record(&values()));
        } else if self.is_listening()
            && let Some(span) = context.span(id)
            && sites::listening(span.metadata(), self.kind).is_some()
        {
            let values = values();
            shared(&span).lock().values.update(values);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if self.kind != Kind::PushPop {
            return;
        }
        let key = (self.number, id.into_u64());
        if self.is_listening()
            && let Some(span) = context.span(id)
            && let Some(site) = sites::listening(span.metadata(), self.kind)
        {
            entries::enter(key, site, shared(&span));
        } else {
            unranged::enter(key);
        }
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        let key = (self.number, id.into_u64());
        if self.kind == Kind::PushPop
            && !(self.has_listened.load(Relaxed) && entries::exit(key))
            && !unranged::exit(key)
            && let Some(span) = self.span(id, &context)
            && let Some(Owner(shared)) = span.extensions().get()
        {
            shared.exit_elsewhere(1);
        }
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        if self.kind == Kind::StartEnd
            && let Some(span) = self.span(&id, &context)
        {
            let _ends_outside_the_lock = span.extensions_mut().remove::<Life>();
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if range_core::is_listening()
            && let Some(site) = sites::listening(event.metadata(), Kind::Mark)
        {
            let mut values = Values::of(|visitor| event.record(visitor));
            let message = values.take_message();
            let name = message.as_deref().unwrap_or(event.metadata().name());
            _ = site.begin(Call::new().name(format_args!("{name}")).fields(&values.since(0)));
        }
    }
}
