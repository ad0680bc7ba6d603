//! A call tree, with totals for each of its paths.

use super::call::Cost;
use super::labels::{LabelId, Labels};
use super::totals::Totals;
use rustc_hash::FxHashMap;

/// A range that is deeper than this, or that would need a path beyond [`MAX_PATHS`], is *detached*:
/// it loses its callers, and goes under a heading of its own. Detached ranges need only one path
/// for each name.
const MAX_DEPTH: u32 = 128;
const MAX_PATHS: usize = 100_000;

/// An index into [`Tree::paths`]. A path comes after its parent.
pub type PathId = u32;

#[derive(Clone)]
pub struct Path {
    pub parent: Option<PathId>,
    /// The label of the path's first call. Its other calls have the same row.
    pub label: LabelId,
    pub is_detached: bool,
    depth: u32,
    pub totals: Totals,
}

/// Where a range is in a tree.
#[derive(Clone, Copy, PartialEq)]
pub struct Placement {
    pub path: PathId,
    pub label: LabelId,
    /// Whether it is directly inside another range of its label. The two share a path.
    pub is_recursive: bool,
}

#[derive(Clone, Default)]
pub struct Tree {
    pub paths: Vec<Path>,
    /// By the parent, the row, and whether the ranges are start/end ranges and are detached.
    ids: FxHashMap<(Option<PathId>, LabelId, [bool; 2]), PathId>,
}

impl Tree {
    /// Finds or adds the path of a range whose parent is at `parent`. `is_detached` says that
    /// callers between the two are missing.
    #[inline]
    pub fn place(
        &mut self,
        parent: Option<Placement>,
        label: LabelId,
        is_detached: bool,
        labels: &Labels,
    ) -> Placement {
        match parent {
            Some(parent) if parent.label == label && !is_detached => {
                Placement { is_recursive: true, ..parent }
            }
            _ => Placement {
                path: match is_detached {
                    true => self.add(None, label, true, labels),
                    false => self.path(parent.map(|parent| parent.path), label, labels),
                },
                label,
                is_recursive: false,
            },
        }
    }

    #[inline]
    fn path(&mut self, parent: Option<PathId>, label: LabelId, labels: &Labels) -> PathId {
        let own = &labels[label];
        let known = self.ids.get(&(parent, own.row, [own.is_start_end, false]));
        known.copied().unwrap_or_else(|| self.add(parent, label, false, labels))
    }

    #[cold]
    fn add(
        &mut self,
        parent: Option<PathId>,
        label: LabelId,
        is_detached: bool,
        labels: &Labels,
    ) -> PathId {
        let above = parent.map(|parent| &self.paths[parent as usize]);
        let is_detached = is_detached
            || above.is_some_and(|above| {
                above.is_detached || above.depth + 1 == MAX_DEPTH || self.paths.len() >= MAX_PATHS
            });
        let depth = above.filter(|_| !is_detached).map_or(0, |above| above.depth + 1);
        let parent = parent.filter(|_| !is_detached);
        let key = (parent, labels[label].row, [labels[label].is_start_end, is_detached]);
        *self.ids.entry(key).or_insert_with(|| {
            self.paths.push(Path { parent, label, is_detached, depth, totals: Totals::default() });
            self.paths.len() as PathId - 1
        })
    }

    /// Adds a cost to the path that caused it, and to those above.
    pub fn add_cost(&mut self, path: PathId, cost: Cost) {
        let mut next = Some(path);
        while let Some(id) = next {
            let above = &mut self.paths[id as usize];
            above.totals.add_cost(cost, id == path);
            next = above.parent;
        }
    }

    /// `path` and those above it, the nearest first.
    pub fn upwards(&self, path: PathId) -> impl Iterator<Item = &Path> {
        std::iter::successors(Some(&self[path]), |path| Some(&self[path.parent?]))
    }
}

impl std::ops::Index<PathId> for Tree {
    type Output = Path;

    #[inline]
    fn index(&self, id: PathId) -> &Path {
        &self.paths[id as usize]
    }
}
