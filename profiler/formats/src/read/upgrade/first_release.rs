//! Tells our earlier JSON from that of other tools.

use crate::read::json::raw::Raw;

/// Whether this `process_name` event is from a release that wrote no `os_pid` in it.
pub fn is_early_process(event: &Raw<'_>) -> bool {
    event.args()["range_cost_ns"].is_u64()
}

/// Nothing marks the files of the first release as ours, but for the form that all their events have.
/// They also have no event for the finish, so the closing bracket stands for that.
pub fn has_its_form(event: &Raw<'_>, is_first: bool) -> bool {
    let domain = || event.args()["domain"].as_str().unwrap_or("default");
    match &*event.ph {
        _ if is_first && (event.name() != "process_name" || event.tid != 0) => false,
        "M" => event.nanos.is_none(),
        "B" | "b" | "i" => event.tid.is_u64() && event.cat == domain(),
        "E" | "e" => event.tid.is_u64() && event.name.is_string(),
        _ => false,
    }
}
