//! One start/end range for each span. The span keeps the range among its extensions.

use crate::values::Values;
use range_core::StartGuard;
use range_core::backend::{Call, Site};
use std::sync::Arc;

/// A span's range, which ends when the last clone is dropped. The layer clones it out of the span's
/// extensions before use, so that no backend is called while the extensions are locked.
#[derive(Clone)]
pub struct SpanRange(Arc<StartGuard>);

impl SpanRange {
    pub fn begin(site: Site, values: &Values, parent: Option<&Self>) -> Self {
        let call = parent.map_or(Call::new(), |parent| Call::new().parent(&*parent.0));
        Self(Arc::new(site.start(call.fields(&values.since(0)))))
    }

    pub fn record(&self, values: &Values) {
        self.0.record(&values.since(0));
    }
}
