//! Nothing listens in this process.

use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{fmt, registry};

#[test]
fn an_idle_layer_silences_no_other_and_raises_no_level() {
    fn hint(subscriber: impl tracing::Subscriber) -> Option<LevelFilter> {
        subscriber.max_level_hint()
    }
    let layer = tracing_ranges::layer;
    assert_eq!(hint(registry().with(fmt::layer()).with(layer())), None);
    assert_eq!(hint(registry().with(layer()).with(fmt::layer())), None);
    assert_eq!(
        hint(registry().with(layer()).with(fmt::layer().with_filter(LevelFilter::INFO))),
        Some(LevelFilter::INFO)
    );
    assert_eq!(hint(registry().with(LevelFilter::INFO).with(layer())), Some(LevelFilter::INFO));
    assert_eq!(hint(registry().with(layer())), Some(LevelFilter::OFF));
}
