//! Sites that are made at run time.

use range_core::backend::{Call, Field, Kind, Metadata, Site, Value};
use range_core::{Payload, nvtx_block};
use range_trace::capture;

#[test]
fn a_site_does_what_the_macros_do() {
    let name = String::from("op\0 {n}");
    let site = |kind| {
        Site::new(Metadata::new(&name, kind).with_formatted_names().with_records().with_domain("d"))
    };
    let [range, task, mark, counter] =
        [Kind::PushPop, Kind::StartEnd, Kind::Mark, Kind::Counter].map(site);
    let fields = [Field::new("rows", Value::Unsigned(3))];
    assert!(!range.is_listening());
    let seen = capture(|| {
        assert!(range.is_listening());
        let task = task.start(Call::new());
        let range = range.begin(Call::new().name(format_args!("op {}", 1)).fields(&fields));
        nvtx_block!("inside", { range.record(&[Field::display("status", &"ok")]) });
        _ = mark.begin(Call::new().fields(&fields));
        _ = counter.begin(Call::new().name(format_args!("depth")).payload(Payload::Signed(-1)));
        task.record(&fields);
    });
    assert_eq!(seen.names(), ["op\u{FFFD} {n}", "op 1", "inside", "op\u{FFFD} {n}"]);
    let shape =
        seen.ranges().iter().map(|range| (range.depth, range.fields.len(), range.is_closed));
    assert_eq!(Vec::from_iter(shape), [(0, 1, true), (0, 2, true), (1, 0, true), (1, 1, true)]);
    assert_eq!((&*seen.samples()[0].name, seen.samples()[0].value), ("depth", Payload::Signed(-1)));
}

#[test]
#[should_panic = "`start` needs a site of `Kind::StartEnd`"]
fn a_push_pop_range_cannot_be_sent_away() {
    _ = Site::new(Metadata::new("push", Kind::PushPop)).start(Call::new());
}
