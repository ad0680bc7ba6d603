//! The `log` bridge. It is set once for a process, so this has one test.

use range_trace::{Value, capture};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::prelude::*;

#[test]
fn records_keep_their_targets_and_levels_rise_only_while_something_listens() {
    let printing = tracing_subscriber::fmt::layer().with_writer(std::io::sink);
    tracing_subscriber::registry()
        .with(printing.with_filter(LevelFilter::WARN))
        .with(tracing_ranges::layer())
        .init();
    assert_eq!(
        (log::max_level(), LevelFilter::current()),
        (log::LevelFilter::Warn, LevelFilter::WARN)
    );

    range_core::set_filter("-noisy").unwrap();
    let seen = capture(|| {
        log::info!(target: "noisy::pool", "checked out");
        log::debug!(target: "app", "ready");
        tracing::trace!(target: "app::io", "read");
    });
    let fields = |level: &str, target: &str| {
        vec![("level", Value::Text(level.into())), ("target", Value::Text(target.into()))]
    };
    assert_eq!(seen.names(), ["ready", "read"]);
    assert_eq!(
        [&seen.ranges()[0].fields, &seen.ranges()[1].fields],
        [&fields("DEBUG", "app"), &fields("TRACE", "app::io")]
    );
    assert_eq!(log::max_level(), log::LevelFilter::Warn);
}
