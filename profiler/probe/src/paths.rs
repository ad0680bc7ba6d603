//! One thread's table of call paths.

use crate::node::{COUNT_LOGGED, COUNT_UNLOGGED, Counting, Node, Position};
use crate::table::Table;
use crate::token;
use range_backend::Token;
use range_sys::atomic_ref::AtomicRef;
use std::iter::successors;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, compiler_fence};

/// A call that is deeper than this, or that would need a path beyond [`MAX_PATHS`], is *detached*.
/// It shares a node with the other calls of its site below the last caller that has a path. Once
/// the thread has `2 * MAX_PATHS` nodes, that caller is left out too.
pub const MAX_DEPTH: u8 = 128;
const MAX_PATHS: u32 = 1 << 16;

/// With this many nodes in all threads together, every new path is detached, and has no caller.
const MAX_NODES: u32 = 1 << 21;

/// No thread has more nodes than this, so a longer list is a cycle in memory that a program has damaged.
const MAX_IN_THREAD: usize = 4 * MAX_PATHS as usize;

const BUCKET_BITS: u32 = 12;

#[repr(C)]
pub struct Paths {
    /// The position. While the thread looks up the path of a call, it is XORed with the
    /// [`SiteKey`] of that call's site, which sets the high half.
    pub position: AtomicU64,
    len: AtomicU32,
    /// The heads of two lists: the nodes that have ever been counted, and those whose latest count
    /// is not in the log.
    counted: AtomicU32,
    unlogged: AtomicU32,
    /// The hash table of all the nodes: the first node of each bucket.
    buckets: [AtomicU32; 1 << BUCKET_BITS],
    cache: [Cached; 1 << BUCKET_BITS],
}

/// The latest answer of `find` for one hash. Only the table's own thread reads the cache.
#[repr(C, align(32))]
struct Cached {
    /// What [`Paths::position`] is during the lookup, or zero if the entry is empty.
    call: AtomicU64,
    /// The token of a counted call. Having it here saves a dependent load from the node.
    token: AtomicU64,
    node: AtomicRef<Node>,
}

/// A site's number plus one in the high half, and its hash in the low half. So one XOR with a
/// position gives both the key of a call and its place in the cache.
#[derive(Clone, Copy, PartialEq)]
pub struct SiteKey(pub u64);

impl SiteKey {
    pub const fn new(number: u32) -> Self {
        Self((number as u64 + 1) << 32 | hash(0, number) as u64)
    }

    /// The key for those of the site's calls that are counted for this reason.
    #[inline]
    pub fn counted_as(self, counting: Counting) -> Self {
        Self::new(self.number() | (counting as u32) << Counting::SHIFT)
    }

    #[inline]
    pub fn number(self) -> u32 {
        ((self.0 >> 32) as u32).wrapping_sub(1)
    }
}

/// Fibonacci hashing.
const fn hash(parent: u32, site: u32) -> usize {
    let key = (parent as u64) << 32 | site as u64;
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - BUCKET_BITS)) as usize
}

impl Paths {
    #[inline(always)]
    pub fn position(&self) -> Position {
        Position(self.position.load(Relaxed) as u32)
    }

    /// Whether the caller is a signal handler that has interrupted [`enter`](Self::enter).
    #[inline(always)]
    pub fn is_entering(&self) -> bool {
        self.position.load(Relaxed) > u32::MAX.into()
    }

    #[inline(always)]
    pub fn move_to(&self, position: Position) {
        self.position.store(position.0.into(), Release);
    }

    /// The position as the collector samples it. A lookup is part of the cost of the call that it
    /// is for, so it counts as being in that call's path already. `true` says that the path has yet
    /// to count the call.
    pub fn sample(&self, nodes: &Table<Node>) -> (Position, bool) {
        let word = self.position.load(Acquire);
        let site = ((word >> 32) as u32).checked_sub(1);
        let position = Position((word ^ site.map_or(0, |site| SiteKey::new(site).0)) as u32);
        let callee =
            site.and_then(|site| self.child(nodes.get(position.node()), site, false, nodes));
        callee
            .filter(|node| node.is_counted())
            .map_or((position, false), |node| (Position::new(node.index(), true), true))
    }

    #[inline(always)]
    fn entry(&self, call: u64) -> &Cached {
        &self.cache[call as usize % self.cache.len()]
    }

    /// Moves into a call of `site` and has `count` count it, if its path is in the cache and is
    /// being counted. Gives the call's token.
    ///
    /// If a signal handler interrupts this, its own lookup starts from a position that has its high
    /// half set, and so finds nothing.
    #[inline(always)]
    pub fn enter(&self, site: SiteKey, count: impl FnOnce(&Node)) -> Option<Token> {
        let from = self.position.load(Relaxed);
        let call = site.0 ^ from;
        self.position.store(call, Relaxed);
        compiler_fence(SeqCst);
        let cached = self.entry(call);
        if cached.call.load(Relaxed) == call
            && let Some(node) = cached.node.get()
            && node.mode.load(Relaxed) == COUNT_UNLOGGED
        {
            count(node);
            let token = Token(cached.token.load(Relaxed));
            self.position.store(token::call_id(token), Release);
            return Some(token);
        }
        self.position.store(from, Release);
        None
    }

    /// The path of a call of `site` from this position. A site that calls itself stays in its path.
    #[inline]
    pub fn find(
        &self,
        from: Position,
        site: SiteKey,
        nodes: &Table<Node>,
    ) -> Option<&'static Node> {
        let call = site.0 ^ u64::from(from.0);
        let cached = self.entry(call);
        cached.node.get().filter(|_| cached.call.load(Relaxed) == call).or_else(|| {
            let node = self.look_up(from.node(), site.number(), nodes)?;
            self.remember(from, site, node);
            Some(node)
        })
    }

    /// Has the cache give this node for a call of `site` from this position.
    #[inline]
    pub fn remember(&self, from: Position, site: SiteKey, node: &'static Node) {
        let call = site.0 ^ u64::from(from.0);
        let cached = self.entry(call);
        cached.call.store(call, Relaxed);
        cached.node.set(Some(node));
        cached.token.store(token::counted(Position::new(node.index(), true), from).0, Relaxed);
    }

    #[inline(never)]
    fn look_up(&self, from: u32, site: u32, nodes: &Table<Node>) -> Option<&'static Node> {
        let caller = nodes.get(from);
        let is_over = |limit| self.len.load(Relaxed) >= limit || nodes.in_use() >= MAX_NODES;
        let child = |parent, is_detached, may_add: bool| {
            self.child(parent, site, is_detached, nodes)
                .or_else(|| may_add.then(|| self.add(parent, site, is_detached, nodes))?)
        };
        let (placed, has_room) = match caller {
            Some(detached) if detached.is_detached() => (nodes.get(detached.parent()), false),
            _ => (caller, caller.is_none_or(|caller| caller.depth.load(Relaxed) < MAX_DEPTH)),
        };
        caller
            .filter(|caller| caller.site.load(Relaxed) == site)
            .or_else(|| has_room.then(|| child(placed, false, from == 0 || !is_over(MAX_PATHS)))?)
            .or_else(|| child(placed, true, !is_over(2 * MAX_PATHS)))
            .or_else(|| child(None, true, true))
    }

    fn child(
        &self,
        parent: Option<&Node>,
        site: u32,
        is_detached: bool,
        nodes: &Table<Node>,
    ) -> Option<&'static Node> {
        let parent = parent.map_or(0, Node::index);
        let first = nodes.get(self.buckets[hash(parent, site)].load(Acquire));
        let bucket = successors(first, |node| nodes.get(node.next_in_bucket.load(Relaxed)));
        bucket.take(MAX_PATHS as usize).find(|node| {
            (node.parent(), node.site.load(Relaxed), node.is_detached())
                == (parent, site, is_detached)
        })
    }

    #[cold]
    fn add(
        &self,
        parent: Option<&Node>,
        site: u32,
        is_detached: bool,
        nodes: &Table<Node>,
    ) -> Option<&'static Node> {
        let (index, node) =
            (nodes.in_use() < 1 << (Position::BITS - 2)).then(|| nodes.take())??;
        node.init(index, parent, site, is_detached);
        let bucket = &self.buckets[hash(node.parent(), site)];
        node.next_in_bucket.store(bucket.load(Relaxed), Relaxed);
        bucket.store(index, Release);
        self.len.fetch_add(1, Relaxed);
        Some(node)
    }

    /// Makes the node's calls counted from now on.
    pub fn begin_counting(&self, node: &Node) {
        self.add_to_counted(node);
        node.mode.store(COUNT_LOGGED, Relaxed);
    }

    /// Makes the node one of the [`counted_nodes`](Self::counted_nodes).
    pub fn add_to_counted(&self, node: &Node) {
        if !node.has_been_counted.load(Relaxed) {
            node.has_been_counted.store(true, Relaxed);
            node.next_counted.store(self.counted.load(Relaxed), Relaxed);
            self.counted.store(node.index(), Release);
        }
    }

    /// Notes that the node has new counts, so that a later
    /// [`take_unlogged`](Self::take_unlogged) finds it.
    pub fn set_unlogged(&self, node: &Node) {
        if !node.is_unlogged.load(Relaxed) {
            node.is_unlogged.store(true, Relaxed);
            node.next_unlogged.store(self.unlogged.load(Relaxed), Relaxed);
            self.unlogged.store(node.index(), Relaxed);
        }
        if node.mode.load(Relaxed) == COUNT_LOGGED {
            _ = node.mode.compare_exchange(COUNT_LOGGED, COUNT_UNLOGGED, Relaxed, Relaxed);
        }
    }

    /// One of the nodes that have had new counts since they were last taken.
    #[inline]
    pub fn take_unlogged(&self, nodes: &Table<Node>) -> Option<&'static Node> {
        let first = self.unlogged.load(Relaxed);
        let node = (first != 0).then(|| nodes.get(first))??;
        self.unlogged.store(node.next_unlogged.load(Relaxed), Relaxed);
        node.is_unlogged.store(false, Relaxed);
        _ = node.mode.compare_exchange(COUNT_UNLOGGED, COUNT_LOGGED, Relaxed, Relaxed);
        Some(node)
    }

    /// The nodes that have ever counted a call or an allocation, the latest first.
    pub fn counted_nodes<'a>(
        &self,
        nodes: &'a Table<Node>,
    ) -> impl Iterator<Item = &'static Node> + use<'a> {
        let first = nodes.get(self.counted.load(Acquire));
        successors(first, |node| nodes.get(node.next_counted.load(Relaxed))).take(MAX_IN_THREAD)
    }

    /// Frees the nodes of a thread that has ended. It only reads the unused parts of the table, so
    /// their pages take no private memory.
    pub fn clear(&self, nodes: &Table<Node>) {
        let mut budget = 0..MAX_IN_THREAD;
        for bucket in self.buckets.iter().filter(|bucket| bucket.load(Relaxed) != 0) {
            let mut next = bucket.swap(0, Relaxed);
            while let Some((node, _)) =
                nodes.get(next).and_then(|node| Some((node, budget.next()?)))
            {
                let index = std::mem::replace(&mut next, node.next_in_bucket.load(Relaxed));
                nodes.give_back(index);
            }
        }
        let used = self.cache.iter().filter(|cached| cached.call.load(Relaxed) != 0);
        used.for_each(|cached| cached.call.store(0, Relaxed));
        self.move_to(Position::OUTSIDE);
        for word in [&self.len, &self.counted, &self.unlogged] {
            word.store(0, Relaxed);
        }
    }
}
