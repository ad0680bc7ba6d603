//! The events of all threads that no listener has had yet.

use super::buffer::Buffer;
use super::words::{self, Body, THREAD};
use crate::event::{Site, Thread};
use std::collections::BTreeMap;
use std::sync::mpsc::Receiver;

/// Some events, with the sites and threads that are new among them.
#[derive(Default)]
pub struct Batch {
    pub sites: Vec<&'static Site>,
    pub threads: Vec<Thread>,
    pub words: Vec<u64>,
    /// Whether the writers have been told to come for it.
    pub has_woken: bool,
}

/// A thread that has had events.
pub type Member = (Thread, &'static Buffer);

pub struct Queue {
    pub batch: Batch,
    /// How many threads of recordings there are, to empty the queue.
    pub writers: usize,
    /// The living members, by their number.
    members: BTreeMap<u64, Member>,
    /// Threads join through this. With the lock, a thousand that start at once would wait for milliseconds.
    newcomers: Receiver<Member>,
    /// What `name_thread` called the threads that have had no events, by their OS id.
    pub early_names: BTreeMap<u64, String>,
}

impl Queue {
    pub fn new(newcomers: Receiver<Member>) -> Self {
        let (batch, members, early_names) = Default::default();
        Self { batch, writers: 0, members, newcomers, early_names }
    }

    /// Call it before anything else, each time that the lock is taken.
    pub fn admit_newcomers(&mut self) {
        for (mut thread, buffer) in self.newcomers.try_iter() {
            thread.name = thread.os_id.and_then(|id| self.early_names.remove(&id)).or(thread.name);
            self.batch.threads.push(thread.clone());
            self.members.insert(thread.key.number, (thread, buffer));
        }
    }

    /// Only for the thread that has this number and this buffer.
    pub fn leave(&mut self, number: u64, buffer: &Buffer) {
        self.members.remove(&number);
        self.empty(number, buffer);
    }

    pub fn members(&self) -> impl Iterator<Item = &Thread> {
        self.members.values().map(|(thread, _)| thread)
    }

    pub fn name_thread(&mut self, os_id: u64, name: &str) {
        // A thread that began in its last destructors never leaves, so an id may be here twice.
        match self.members.values_mut().rfind(|(thread, _)| thread.os_id == Some(os_id)) {
            Some((thread, _)) if thread.name.as_deref() == Some(name) => {}
            Some((thread, _)) => {
                thread.name = Some(name.into());
                self.batch.threads.push(thread.clone());
            }
            None => _ = self.early_names.insert(os_id, name.into()),
        }
    }

    /// Only for the thread that has this number and this buffer.
    pub fn empty(&mut self, number: u64, buffer: &Buffer) {
        self.batch.take_from(number, buffer);
        buffer.clear();
    }

    /// Takes what is in every thread's buffer.
    pub fn collect(&mut self) {
        self.members.iter().for_each(|(&number, (_, buffer))| self.batch.take_from(number, buffer));
    }

    /// Adds one event of a thread whose buffer is empty.
    pub fn put(&mut self, number: u64, body: &Body<'_>, head: u64, ticks: impl FnOnce() -> u64) {
        let all = &mut self.batch.words;
        all.push(words::head(THREAD, number));
        body.write(&mut |word| all.push(word));
        all.extend([head, ticks()]);
    }
}

impl Batch {
    fn take_from(&mut self, number: u64, buffer: &Buffer) {
        let new = buffer.take();
        if new.len() > 0 {
            self.words.push(words::head(THREAD, number));
            self.words.extend(new);
        }
    }
}
