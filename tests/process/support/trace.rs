//! Reading trace files.

use serde_json::Value;
use std::collections::HashMap;
use std::path::Path;

/// The events of a file that has to be whole JSON, and balanced.
#[track_caller]
pub fn events(path: &Path) -> Vec<Value> {
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let mut open: HashMap<_, Vec<&Value>> = HashMap::new();
    for event in &events {
        let phase = event["ph"].as_str().unwrap();
        let key = if matches!(phase, "b" | "e") {
            ("id", &event["id2"]["local"])
        } else {
            ("tid", &event["tid"])
        };
        let stack = open.entry((key.0, key.1.as_u64().unwrap())).or_default();
        match phase {
            "B" | "b" => stack.push(event),
            "E" | "e" => {
                let begin = stack.pop().unwrap_or_else(|| panic!("{event} never began"));
                assert_eq!(begin["name"], event["name"]);
                assert!(begin["ts"].as_f64() <= event["ts"].as_f64(), "{begin} {event}");
            }
            _ => {}
        }
    }
    assert!(open.values().all(Vec::is_empty), "left open: {open:?}");
    events
}

/// The names of the ranges and marks.
pub fn names(events: &[Value]) -> Vec<&str> {
    let opening =
        events.iter().filter(|event| matches!(event["ph"].as_str(), Some("B" | "b" | "i")));
    opening.map(|event| event["name"].as_str().unwrap()).collect()
}
