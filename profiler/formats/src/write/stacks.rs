//! Numbers the stacks of a thread's samples, as both formats need.

use rustc_hash::FxHashMap;

/// A stack's id is that of its last frame. The ids are from 1, and 0 is the empty stack.
#[derive(Default)]
pub struct Stacks(FxHashMap<(u64, &'static str), u64>);

/// The last frame of a stack that has just got its id.
pub struct NewFrame {
    pub id: u64,
    pub parent: u64,
    pub name: &'static str,
}

impl Stacks {
    /// The id of each prefix of a stack, and the frames that the file has yet to define.
    pub fn add(&mut self, stack: &[&'static str]) -> (Vec<u64>, Vec<NewFrame>) {
        let (mut ids, mut new) = (Vec::new(), Vec::new());
        for &name in stack {
            let (parent, id) = (ids.last().copied().unwrap_or(0), self.0.len() as u64 + 1);
            ids.push(*self.0.entry((parent, name)).or_insert_with(|| {
                new.push(NewFrame { id, parent, name });
                id
            }));
        }
        (ids, new)
    }
}
