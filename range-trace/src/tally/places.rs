//! Finds the node of the call tree that a range is added to.

use super::frame::{Frame, Place};
use super::labels::Labels;
use super::paths::Paths;
use crate::event::{Event, Meaning, Site, Step, ThreadKey};

/// What a range is directly inside: a node, if any, on a thread.
#[derive(Clone, Copy, PartialEq)]
struct Context(Option<u32>, ThreadKey);

/// By site, where its last plain push went. The next usually goes there too.
#[derive(Clone, Default)]
pub struct LastPlaces(Vec<Option<(Context, Place)>>);

impl LastPlaces {
    /// `outer` has the ranges that this one is inside, the innermost last.
    #[inline(always)]
    pub fn find(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        outer: &mut [impl AsMut<Frame>],
        labels: &mut Labels,
        paths: &mut Paths,
    ) -> Place {
        let Event { step, thread, values, .. } = *event;
        let context =
            Context(outer.last_mut().and_then(|parent| parent.as_mut().place.node), thread);
        let (name, is_start_end) = (values.name.as_deref(), matches!(step, Step::Start(..)));
        match self.0.get(site.index) {
            Some(Some((last, place))) if name.is_none() && !is_start_end && *last == context => {
                *place
            }
            _ => self.look_up((site, name, is_start_end), context, outer, labels, paths),
        }
    }

    #[inline(never)]
    fn look_up(
        &mut self,
        (site, name, is_start_end): (&'static Site, Option<&str>, bool),
        context: Context,
        outer: &mut [impl AsMut<Frame>],
        labels: &mut Labels,
        paths: &mut Paths,
    ) -> Place {
        if site.meaning == Meaning::Wait {
            return Place::default();
        }
        let label = labels.find(site, name, is_start_end);
        let row = labels[label].row as u32;
        let (node, mut is_repeat) = match context.0.map(|parent| parent as usize) {
            None => (paths.outermost(context.1, label), false),
            // Direct recursion stays in one node.
            Some(parent) if paths.nodes[parent].label == label => (parent, true),
            Some(parent) => (paths.child(parent, label), false),
        };
        let is_stray = paths.nodes[node].is_stray;
        is_repeat |=
            is_stray && outer.iter_mut().rev().any(|range| range.as_mut().place.row == row);
        let place = Place { node: Some(node as u32), row, is_repeat };
        if !is_stray && !is_start_end && name.is_none() {
            self.0.resize(self.0.len().max(site.index + 1), None);
            self.0[site.index] = Some((context, place));
        }
        place
    }
}
