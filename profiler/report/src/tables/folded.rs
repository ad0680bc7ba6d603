//! Folded stacks, which flame graph tools such as inferno read.

use super::text::Title;
use crate::summary::{Breakdown, Row};
use std::time::Duration;

/// A future's line has its waiting too, so that the stacks under it add up to its time.
pub fn stacks(rows: &Breakdown) -> String {
    let (mut stack, mut text) = (Vec::new(), String::new());
    for row in rows.rows() {
        stack.truncate(row.depth);
        stack.push(frame(row));
        let own = row.self_time + if row.polls > 0 { row.waiting } else { Duration::ZERO };
        let own = if row.is_kernel { row.gpu_time } else { own };
        if !row.is_heading && !own.is_zero() {
            text += &format!("{} {}\n", stack.join(";"), own.as_nanos());
        }
    }
    text
}

/// inferno would take a number at the end of a name for a second count, and a line that starts with
/// `#` for a comment.
fn frame(row: &Row) -> String {
    let mut name = Title(row).to_string().trim().replace(';', ",");
    let is_count = |word: &str| word.chars().all(|char| char.is_ascii_digit() || char == '.');
    if let Some(space) = name.rfind(' ').filter(|&space| is_count(&name[space + 1..])) {
        name.replace_range(space..=space, "_");
    }
    if name.is_empty() || name.starts_with('#') { format!("_{name}") } else { name }
}
