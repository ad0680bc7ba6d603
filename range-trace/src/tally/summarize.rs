//! Turns a tally into the views of a summary.

use super::adder::Tally;
use super::by_field::Group;
use super::labels::{Label, LabelId};
use super::paths::Node;
use super::totals::Totals;
use crate::event::Thread;
use crate::summary::{Breakdown, Notes, Row, Summary, Unfinished};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

/// Rows, each with the index of an earlier one that it goes under.
type Branches = Vec<(Option<usize>, Row)>;

impl Tally {
    pub fn summary(&self, unfinished: Unfinished) -> Summary {
        let processes = self.processes.iter();
        let wall =
            processes.map(|times| Duration::from_nanos(times.last - times.process.began)).sum();
        let outline = |branches| Breakdown::new(branches, wall);

        let mut totals = BTreeMap::new();
        self.paths.nodes.iter().for_each(|node| self.add_to_row(node, &mut totals));
        let rows =
            BTreeMap::from_iter(totals.into_iter().map(|(id, sum)| (id, self.row(id, &sum))));
        let floods = self.floods(&rows, wall);
        let mut rows = Vec::from_iter(rows.into_values());
        rows.sort_by_key(|row| Reverse(row.total));

        let mut fields = BTreeMap::new();
        for (&name, field) in &self.by_field.fields {
            let values =
                field.groups.iter().map(|(value, group)| (format!("{name} = {value}"), group));
            let others =
                (format!("{name}: values after the first {}", field.groups.len()), &field.others);
            fields.insert(name, outline(self.groups(values.chain([others]))));
        }
        let categories = self.grouped(|node| self.label(node).site.category);
        if !categories.is_empty() {
            let named =
                categories.iter().map(|(name, group)| (format!("category = {name}"), group));
            fields.insert("category", outline(self.groups(named)));
        }
        let threads = self.grouped(|node| Some(node.thread));
        let threads = threads.iter().map(|(&index, group)| (self.thread_name(index), group));

        let notes = Notes {
            wall,
            processes: self.processes.len(),
            waited: Duration::from_nanos(self.waited),
            unfinished,
            filter: self
                .processes
                .first()
                .map(|times| times.process.filter.clone())
                .unwrap_or_default(),
            muted: self.muted.iter().cloned().collect(),
            has_reached_limit: self.has_reached_limit,
            floods,
        };
        let counters = self.counters.values().map(|(counter, _)| counter.clone()).collect();
        let (tree, threads) = (outline(self.tree()), outline(self.groups(threads)));
        Summary { rows, tree, threads, fields, counters, notes }
    }

    fn label(&self, node: &Node) -> &Label {
        &self.labels[node.label]
    }

    fn row(&self, label: LabelId, totals: &Totals) -> Row {
        let mut row = self.labels[label].name(totals.row());
        row.is_muted = self.muted.contains(self.labels[label].site.name);
        row
    }

    fn add_to_row(&self, node: &Node, rows: &mut BTreeMap<LabelId, Totals>) {
        let row = self.label(node).row;
        let is_repeat = self.paths.above(node).any(|above| self.label(above).row == row);
        rows.entry(row).or_default().merge(&node.totals, is_repeat);
    }

    /// The trees of all threads as one.
    fn tree(&self) -> Branches {
        // The first branch is the heading of the strays.
        let mut merged = vec![(None, 0, Totals::default())];
        let (mut known, mut merged_into) = (FxHashMap::default(), Vec::new());
        for node in &self.paths.nodes {
            let parent =
                node.parent.map(|parent| merged_into[parent]).or(node.is_stray.then_some(0));
            let index = *known
                .entry((parent, self.label(node).row, self.label(node).is_start_end))
                .or_insert(merged.len());
            if index == merged.len() {
                merged.push((parent, node.label, Totals::default()));
            }
            merged[index].2.merge(&node.totals, false);
            if node.is_stray {
                merged[0].2.merge(&node.totals, true);
            }
            merged_into.push(index);
        }
        let mut strays = heading("(too deep or too varied for the tree)".into(), &merged[0].2);
        strays.time = strays.self_time;
        let rest = merged[1..].iter().map(|(parent, label, sum)| (*parent, self.row(*label, sum)));
        std::iter::once((None, strays)).chain(rest).collect()
    }

    /// Sorts the nodes into groups, by a key that a node need not have.
    fn grouped<K: Ord>(&self, key: impl Fn(&Node) -> Option<K>) -> BTreeMap<K, Group> {
        let mut groups = BTreeMap::<K, Group>::new();
        for (node, own) in self.paths.nodes.iter().filter_map(|node| Some((node, key(node)?))) {
            let row = self.label(node).row;
            let alike = self.paths.above(node).filter(|above| key(above).as_ref() == Some(&own));
            let alike = Vec::from_iter(alike.map(|above| self.label(above).row));
            let group = groups.entry(own).or_default();
            group.all.merge(&node.totals, node.is_stray || !alike.is_empty());
            group.rows.entry(row).or_default().merge(&node.totals, alike.contains(&row));
        }
        groups
    }

    fn groups<'a>(&self, groups: impl Iterator<Item = (String, &'a Group)>) -> Branches {
        let mut branches = Vec::new();
        for (name, group) in groups {
            let parent = Some(branches.len());
            let rows = Vec::from_iter(group.rows.iter().map(|(&id, sum)| self.row(id, sum)));
            let is_start_end = rows.iter().any(|row| row.is_start_end);
            branches.push((None, Row { is_start_end, ..heading(name, &group.all) }));
            branches.extend(rows.into_iter().map(|row| (parent, row)));
        }
        branches
    }

    fn thread_name(&self, index: usize) -> String {
        let Some(Thread { key, os_id, name }) = &self.paths.threads[index] else {
            return "other threads".into();
        };
        let mut name = name.clone().unwrap_or_else(|| format!("thread {}", key.number));
        name.extend(os_id.map(|id| format!(" (tid {id})")));
        let times = self.processes.iter().find(|times| times.process.pid == key.pid);
        match times.filter(|_| self.processes.len() > 1) {
            Some(times) => format!("{name} of {} (pid {})", times.process.name, key.pid),
            None => name,
        }
    }
}

fn heading(name: String, totals: &Totals) -> Row {
    Row { name, is_heading: true, payload: None, ..totals.row() }
}
