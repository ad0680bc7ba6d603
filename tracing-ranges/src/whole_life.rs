//! One start/end range for each span, which it keeps among its extensions.

use crate::values::Values;
use range_core::StartGuard;
use range_core::backend::{Call, Site};
use std::sync::Arc;

/// It can be cloned out of the extensions, so that no backend is called under their lock.
#[derive(Clone)]
pub struct Life(Arc<StartGuard>);

impl Life {
    pub fn begin(site: Site, values: &Values, parent: Option<&Self>) -> Self {
        let call = parent.map_or(Call::new(), |parent| Call::new().parent(&*parent.0));
        Self(Arc::new(site.start(call.fields(&values.since(0)))))
    }

    pub fn record(&self, values: &Values) {
        self.0.record(&values.since(0));
    }
}
