//! A lock-free hash map to which entries can only be added.
//!
//! The map is a tree in which each node holds one entry. At each level, the next two bits of the
//! hash choose among the node's four children. An entry never moves and is never freed, so
//! references to it are `'static`.
//!
//! ```
//! use range_sys::map::{Map, hash_number};
//!
//! static SQUARES: Map<(usize, usize)> = Map::new();
//! assert_eq!(SQUARES.find_or_add(hash_number(3), |entry| entry.0 == 3, || (3, 9)).1, 9);
//! ```

use crate::atomic_ref::AtomicRef;

/// A set of entries. The caller hashes and compares them, so an entry can be its own key.
pub struct Map<T: 'static>(AtomicRef<Node<T>>);

struct Node<T: 'static> {
    hash: u64,
    entry: T,
    children: [Map<T>; 4],
}

impl<T: Sync> Map<T> {
    /// An empty map.
    pub const fn new() -> Self {
        Self(AtomicRef::empty())
    }

    /// Finds the entry with this hash that `matches`.
    #[inline]
    pub fn find(
        &self,
        hash: u64,
        mut matches: impl FnMut(&'static T) -> bool,
    ) -> Option<&'static T> {
        let mut node = self.0.get()?;
        let mut path = hash;
        while node.hash != hash || !matches(&node.entry) {
            path = path.rotate_left(2);
            node = node.children[path as usize % 4].0.get()?;
        }
        Some(&node.entry)
    }

    /// Like [`find`](Self::find), but adds `make()` if no entry matches. The new entry has to
    /// satisfy `matches`.
    #[inline]
    pub fn find_or_add(
        &self,
        hash: u64,
        matches: impl Fn(&T) -> bool,
        make: impl Fn() -> T,
    ) -> &'static T {
        let new = || Node { hash, entry: make(), children: core::array::from_fn(|_| Self::new()) };
        let mut node = self.0.get_or_insert_with(new);
        let mut path = hash;
        while node.hash != hash || !matches(&node.entry) {
            path = path.rotate_left(2);
            node = node.children[path as usize % 4].0.get_or_insert_with(new);
        }
        &node.entry
    }

    /// Visits every entry. Entries of one hash are visited in the order that they were added in.
    pub fn for_each(&self, visit: &mut dyn FnMut(&'static T)) {
        if let Some(node) = self.0.get() {
            visit(&node.entry);
            node.children.iter().for_each(|child| child.for_each(visit));
        }
    }
}

impl<T: Sync> Default for Map<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// The hash of a key that is a number.
#[inline]
pub fn hash_number(number: usize) -> u64 {
    (number as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// The address of `value`, for use in a key.
#[inline]
pub fn address<T: ?Sized>(value: &T) -> usize {
    core::ptr::from_ref(value).addr()
}
