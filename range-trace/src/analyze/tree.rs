//! A call tree, with totals for each of its paths.

use super::labels::{LabelId, Labels};
use super::totals::Totals;
use rustc_hash::FxHashMap;

/// A range that is deeper, or that would need a path after these, is a *stray*: it goes under a
/// heading of its own. Strays need a path only for each name.
const MOST_DEPTH: u32 = 128;
const MOST_PATHS: usize = 100_000;

/// An index into [`Tree::paths`]. A path comes after its parent.
pub type PathId = u32;

#[derive(Clone)]
pub struct Path {
    pub parent: Option<PathId>,
    /// That of its first call. The others have the same row.
    pub label: LabelId,
    pub is_stray: bool,
    depth: u32,
    pub totals: Totals,
}

/// Where a range is in a tree.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub path: PathId,
    pub label: LabelId,
    /// Whether it is directly inside another range of its site. Those share a path.
    pub is_recursive: bool,
}

#[derive(Clone, Default)]
pub struct Tree {
    pub paths: Vec<Path>,
    /// By the parent, the row, and whether the ranges are start/end, and strays.
    ids: FxHashMap<(Option<PathId>, LabelId, [bool; 2]), PathId>,
}

impl Tree {
    /// The place of a range that is the child of one at `parent`. `is_stray` says that
    /// callers between the two are missing.
    #[inline]
    pub fn place(
        &mut self,
        parent: Option<Place>,
        label: LabelId,
        is_stray: bool,
        labels: &Labels,
    ) -> Place {
        match parent {
            Some(parent) if parent.label == label && !is_stray => {
                Place { is_recursive: true, ..parent }
            }
            _ => Place {
                path: match is_stray {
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
        is_stray: bool,
        labels: &Labels,
    ) -> PathId {
        let above = parent.map(|parent| &self.paths[parent as usize]);
        let is_stray = is_stray
            || above.is_some_and(|above| {
                above.is_stray || above.depth + 1 == MOST_DEPTH || self.paths.len() >= MOST_PATHS
            });
        let depth = above.filter(|_| !is_stray).map_or(0, |above| above.depth + 1);
        let parent = parent.filter(|_| !is_stray);
        let key = (parent, labels[label].row, [labels[label].is_start_end, is_stray]);
        *self.ids.entry(key).or_insert_with(|| {
            self.paths.push(Path { parent, label, is_stray, depth, totals: Totals::default() });
            self.paths.len() as PathId - 1
        })
    }

    /// Adds work on the GPU to the path that launched it, and to those above.
    pub fn add_gpu(&mut self, path: PathId, nanos: u64) {
        let mut next = Some(path);
        while let Some(id) = next {
            let above = &mut self.paths[id as usize];
            above.totals.add_gpu(nanos, id == path);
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
