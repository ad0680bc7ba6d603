//! Folded stacks, which flame graph tools such as inferno read.

use super::text::Title;
use crate::printable::Printable;
use crate::summary::hot_spot::{self, Grouping};
use crate::summary::{Measure, Row, Summary};

/// Calls `lines` with each row of an outline and its stack, and joins what that gives.
fn walk<'a>(rows: impl Iterator<Item = &'a Row>, lines: impl Fn(&Row, &str) -> String) -> String {
    let mut stack = Vec::new();
    String::from_iter(rows.map(|row| {
        stack.truncate(row.depth);
        stack.push(frame(&Title(row).to_string()));
        lines(row, &stack.join(";"))
    }))
}

fn line(stack: &str, amount: u128) -> String {
    if amount == 0 { String::new() } else { format!("{stack} {amount}\n") }
}

pub fn stacks(rows: &[Row], measure: Measure) -> String {
    walk(rows.iter(), |row, stack| line(stack, if row.is_heading { 0 } else { measure.own(row) }))
}

/// The line for what was used outside any range, if there is any.
pub fn outside(Summary { outside, .. }: &Summary, measure: Measure) -> String {
    line(&outside.name, measure.own(outside))
}

/// A hot spot that is the range's own function needs no frame of its own.
pub fn hot_spots<'a>(rows: impl Iterator<Item = &'a Row>) -> String {
    walk(rows, |row, stack| {
        String::from_iter(hot_spot::of_rows([row], Grouping::ByFunction).iter().map(|spot| {
            let leaf = format!("{stack};{}", frame(&Printable(spot.name).to_string()));
            line(if spot.name == row.name { stack } else { &leaf }, spot.cpu_time.as_nanos())
        }))
    })
}

/// inferno would take a number at the end of a name for a second count, and a line that starts with
/// `#` for a comment.
fn frame(name: &str) -> String {
    let mut name = name.trim().replace(';', ",");
    let is_count = |word: &str| word.chars().all(|char| char.is_ascii_digit() || char == '.');
    if let Some(space) = name.rfind(' ').filter(|&space| is_count(&name[space + 1..])) {
        name.replace_range(space..=space, "_");
    }
    if name.is_empty() || name.starts_with('#') { format!("_{name}") } else { name }
}
