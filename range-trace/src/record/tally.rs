//! Adds ranges up into the rows of a summary.

use crate::summary::{NAMES_PER_SITE, Row};
use range_core::backend::Metadata;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct RowIndex(usize);

#[derive(Default)]
pub struct Tally {
    rows: Vec<Row>,
    /// Sites that share a name share its row.
    by_name: HashMap<(Option<&'static str>, String, bool), RowIndex>,
    /// By the site's address.
    sites: BTreeMap<usize, SiteRows>,
}

#[derive(Default)]
struct SiteRows {
    /// That of the constant name, or of the formatted names that are merged.
    usual: Option<RowIndex>,
    formatted: HashMap<String, RowIndex>,
}

impl Tally {
    pub fn row(&mut self, site: &'static Metadata, formatted_name: Option<&str>) -> RowIndex {
        let Self { rows, by_name, sites } = self;
        let mut find = |name: &str, is_merged| {
            *by_name.entry((site.domain(), name.to_owned(), is_merged)).or_insert_with(|| {
                rows.push(Row {
                    name: name.to_owned(),
                    domain: site.domain(),
                    is_merged,
                    ..Row::default()
                });
                RowIndex(rows.len() - 1)
            })
        };
        let own = sites.entry(std::ptr::from_ref(site).addr()).or_default();
        if let Some(&row) = formatted_name.and_then(|name| own.formatted.get(name)) {
            return row;
        }
        match formatted_name {
            Some(name) if own.formatted.len() < NAMES_PER_SITE => {
                *own.formatted.entry(name.to_owned()).or_insert(find(name, false))
            }
            _ => *own.usual.get_or_insert_with(|| find(site.name(), formatted_name.is_some())),
        }
    }

    pub fn add(&mut self, RowIndex(index): RowIndex, time: Duration, in_children: Duration) {
        let row = &mut self.rows[index];
        row.calls += 1;
        row.total += time;
        row.self_time += time.saturating_sub(in_children);
        row.max = row.max.max(time);
    }

    pub fn into_rows(mut self) -> Vec<Row> {
        self.rows.sort_by_key(|row| std::cmp::Reverse(row.total));
        self.rows
    }
}
