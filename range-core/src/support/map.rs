//! A hash map that only grows, and takes no lock.
//!
//! It is a tree in which each node holds one entry, and the next two bits of a hash choose among
//! its four children. An entry never moves, so references to it last for ever.

use super::atomic_ref::AtomicRef;

pub struct Map<T: 'static>(AtomicRef<Node<T>>);

struct Node<T: 'static> {
    hash: u64,
    entry: T,
    children: [Map<T>; 4],
}

impl<T: Sync> Map<T> {
    pub const fn new() -> Self {
        Self(AtomicRef::empty())
    }

    /// Finds the entry with this hash that `matches`, or adds `make()`, which has to match.
    #[inline]
    pub fn find_or_add(
        &self,
        hash: u64,
        matches: impl Fn(&T) -> bool,
        make: impl Fn() -> T,
    ) -> &'static T {
        let new = || Node { hash, entry: make(), children: core::array::from_fn(|_| Self::new()) };
        let (mut map, mut path) = (self, hash);
        loop {
            let node = map.0.get_or_insert_with(new);
            if node.hash == hash && matches(&node.entry) {
                return &node.entry;
            }
            path = path.rotate_left(2);
            map = &node.children[path as usize % 4];
        }
    }

    /// Finds the entry with this hash that `matches`.
    #[cfg(any(feature = "nvtx", feature = "nvtx-dlopen"))]
    pub fn find(&self, hash: u64, matches: impl Fn(&T) -> bool) -> Option<&'static T> {
        let (mut node, mut path) = (self.0.get()?, hash);
        while node.hash != hash || !matches(&node.entry) {
            path = path.rotate_left(2);
            node = node.children[path as usize % 4].0.get()?;
        }
        Some(&node.entry)
    }

    pub fn for_each(&self, visit: &mut impl FnMut(&'static T)) {
        if let Some(node) = self.0.get() {
            visit(&node.entry);
            node.children.iter().for_each(|child| child.for_each(visit));
        }
    }
}

/// The hash of a key that is two numbers, such as addresses.
#[inline]
pub fn hash_pair(first: usize, second: usize) -> u64 {
    ((first as u64).rotate_left(24) ^ second as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// An address, as part of a key.
#[inline]
pub fn address<T: ?Sized>(value: &T) -> usize {
    core::ptr::from_ref(value).addr()
}
