//! Files that earlier releases wrote. `reports.json` has what the last of them reported for each.
//! For revision 1 it has the calls and totals, and not the times that had an estimated cost taken out.

use super::{range_trace, report};
use crate::support::{ROOT, Run, scratch};
use serde_json::Value;
use std::fs;
use std::path::Path;

/// Later releases may add keys, but change none.
#[track_caller]
fn assert_includes(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(keys) => {
            keys.iter().for_each(|(key, then)| {
                assert_includes(&now[key], then, &format!("{place}.{key}"))
            });
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().unwrap().len(), items.len(), "{place}");
            for (at, then) in items.iter().enumerate() {
                assert_includes(&now[at], then, &format!("{place}[{at}]"));
            }
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

fn stored_reports() -> serde_json::Map<String, Value> {
    let folder = Path::new(ROOT).join("tests/stored");
    for file in fs::read_dir(&folder).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), scratch(file.file_name().to_str().unwrap())).unwrap();
    }
    serde_json::from_slice(&fs::read(folder.join("reports.json")).unwrap()).unwrap()
}

#[test]
fn every_view_has_the_numbers_that_it_had() {
    let reports = stored_reports();
    assert_eq!(reports.len(), 27);
    for (arguments, then) in &reports {
        assert_includes(&report(arguments), then, arguments);
    }
}

#[test]
fn so_has_a_copy_in_the_formats_of_today() {
    let reports = stored_reports();
    for (old, new) in [
        ("trace-2.json", "copy.pftrace"),
        ("trace-1.pftrace", "copy.json"),
        ("revision-1.json", "second.pftrace"),
        ("revision-1.pftrace", "second.json"),
        ("revision-2.json", "third.pftrace"),
        ("revision-2.pftrace", "third.json"),
    ] {
        range_trace(&format!("merge {old} -o {new}")).succeeds();
        assert_includes(&report(&format!("--tree {new}")), &reports[&format!("--tree {old}")], new);
    }
}

#[test]
fn a_copy_has_no_fields_but_those_of_the_original() {
    stored_reports();
    range_trace("merge trace-2.json -o fields.json").succeeds();
    let known = |file| range_trace(&format!("report --by none {file}")).ends(false).err;
    assert_eq!(known("fields.json"), known("trace-2.json"));
}
