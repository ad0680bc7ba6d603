//! The call tree of each thread, which holds all the totals.
//!
//! A range is added to just one node. The flat rows, the tree of all threads together and the
//! totals for each thread and category are worked out from those when a summary is asked for.

use super::labels::LabelId;
use super::totals::Totals;
use crate::event::{Thread, ThreadKey};
use rustc_hash::FxHashMap;

/// Threads after these share a root.
const MOST_THREADS: usize = 1024;

/// A range that is deeper, or that would need a node after these, is a stray: it goes directly
/// under its thread's root. Strays need a node only for each name.
const MOST_DEPTH: usize = 128;
const MOST_NODES: usize = 100_000;

/// An index into [`Paths::nodes`]. A node comes after its parent.
pub type NodeId = usize;

#[derive(Clone)]
pub struct Node {
    /// An index into [`Paths::threads`].
    pub thread: usize,
    pub parent: Option<NodeId>,
    pub label: LabelId,
    pub is_stray: bool,
    depth: usize,
    pub totals: Totals,
}

#[derive(Clone, Default)]
pub struct Paths {
    pub nodes: Vec<Node>,
    /// `None` stands for all the threads after the others.
    pub threads: Vec<Option<Thread>>,
    thread_indexes: FxHashMap<ThreadKey, usize>,
    children: FxHashMap<(NodeId, LabelId), NodeId>,
    /// By thread, label, and whether it is a stray.
    outermost: FxHashMap<(usize, LabelId, bool), NodeId>,
}

impl Paths {
    /// The same threads, with no ranges.
    pub fn emptied(&self) -> Self {
        let (threads, thread_indexes) = (self.threads.clone(), self.thread_indexes.clone());
        Self { threads, thread_indexes, ..Self::default() }
    }

    pub fn name_thread(&mut self, thread: &Thread) {
        let index = self.thread_index(thread.key);
        if let Some(known) = &mut self.threads[index] {
            known.os_id = thread.os_id.or(known.os_id);
            known.name = thread.name.clone().or(known.name.take());
        }
    }

    fn thread_index(&mut self, key: ThreadKey) -> usize {
        if let Some(&index) = self.thread_indexes.get(&key) {
            return index;
        }
        if self.threads.len() < MOST_THREADS {
            self.thread_indexes.insert(key, self.threads.len());
            self.threads.push(Some(Thread { key, os_id: None, name: None }));
        } else if self.threads.len() == MOST_THREADS {
            self.threads.push(None);
        }
        self.threads.len() - 1
    }

    /// The node of a range that is in no other.
    pub fn outermost(&mut self, key: ThreadKey, label: LabelId) -> NodeId {
        let thread = self.thread_index(key);
        self.under_root(thread, label, false)
    }

    /// The node of a range that is directly inside one of `parent`.
    pub fn child(&mut self, parent: NodeId, label: LabelId) -> NodeId {
        match self.children.get(&(parent, label)) {
            Some(&known) => known,
            None => self.new_child(parent, label),
        }
    }

    #[cold]
    fn new_child(&mut self, parent: NodeId, label: LabelId) -> NodeId {
        let Node { thread, depth, is_stray, .. } = self.nodes[parent];
        if is_stray || depth + 1 == MOST_DEPTH || self.nodes.len() >= MOST_NODES {
            return self.under_root(thread, label, true);
        }
        self.children.insert((parent, label), self.nodes.len());
        self.add(thread, Some(parent), label, false)
    }

    fn under_root(&mut self, mut thread: usize, label: LabelId, is_stray: bool) -> NodeId {
        if let Some(&known) = self.outermost.get(&(thread, label, is_stray)) {
            return known;
        }
        // A node for each name on each thread would have no useful bound.
        if self.nodes.len() >= MOST_NODES {
            self.threads.resize(MOST_THREADS + 1, None);
            thread = MOST_THREADS;
        }
        let node = *self.outermost.entry((thread, label, is_stray)).or_insert(self.nodes.len());
        if node == self.nodes.len() { self.add(thread, None, label, is_stray) } else { node }
    }

    fn add(
        &mut self,
        thread: usize,
        parent: Option<NodeId>,
        label: LabelId,
        is_stray: bool,
    ) -> NodeId {
        let depth = parent.map_or(0, |parent| self.nodes[parent].depth + 1);
        self.nodes.push(Node { thread, parent, label, is_stray, depth, totals: Totals::default() });
        self.nodes.len() - 1
    }

    /// The nodes above `node`, the nearest first.
    pub fn above(&self, node: &Node) -> impl Iterator<Item = &Node> + use<'_> {
        let parent = |node: &Node| node.parent.map(|parent| &self.nodes[parent]);
        std::iter::successors(parent(node), move |node| parent(node))
    }
}
