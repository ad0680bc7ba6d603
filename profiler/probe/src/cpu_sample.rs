//! What a CPU timer notes, and how that gets to the collector.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use crate::memory::{Memory, SampleSlot};
use crate::node::Position;
use std::sync::atomic::Ordering::Relaxed;

/// With this many samples unread, further ones are left out. The next sample of a thread then
/// stands for more time.
const MAX_UNREAD: u32 = 1 << 16;

/// Where a thread was at one tick. The [module](crate::cpu) has an example.
#[derive(Clone, Copy)]
pub struct Sample {
    /// The [`serial`](crate::ProcessId::serial) of its process.
    pub process: u32,
    /// The operating system's id for the thread.
    pub os_thread: u32,
    /// The thread's [`number`](crate::Cursor::number), or zero if it has had no range.
    pub thread: u64,
    /// The path that the thread was in.
    pub position: Position,
    /// The program counter, or `None` if the profiler itself was at work.
    pub address: Option<u64>,
    /// When the sample was taken.
    pub ticks: u64,
    /// All the nanoseconds that the thread has been on a core.
    pub cpu_time: u64,
}

/// Whether the processes of a memory are sampled. It never goes back from `StoodDown`.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    /// None has been.
    Off,
    /// They are.
    On,
    /// A program uses a signal that sampling would disturb, so it is not sampled.
    StoodDown,
}

impl Memory {
    pub(crate) fn add_cpu_sample(&self, sample: Sample) {
        let Sample { process, os_thread, thread, position, address, ticks, cpu_time } = sample;
        if self.samples.in_use() < MAX_UNREAD
            && let Some((index, slot)) = self.samples.take()
        {
            let ids = u64::from(process) << 32 | u64::from(os_thread);
            let words = [ids, thread, position.0.into(), address.unwrap_or(0), ticks, cpu_time];
            slot.words.iter().zip(words).for_each(|(place, word)| place.store(word, Relaxed));
            self.header.new_samples.push(index, &self.samples);
        }
    }

    /// The samples since the last call, in no order.
    pub fn take_cpu_samples(&self) -> impl Iterator<Item = Sample> {
        let read = |(index, slot): (u32, &SampleSlot)| {
            let [ids, thread, position, address, ticks, cpu_time] =
                slot.words.each_ref().map(|word| word.load(Relaxed));
            self.samples.give_back(index);
            let (process, os_thread) = ((ids >> 32) as u32, ids as u32);
            let (position, address) = (Position::in_low_bits(position), Some(address));
            let address = address.filter(|&address| address != 0);
            Sample { process, os_thread, thread, position, address, ticks, cpu_time }
        };
        // A program that has damaged the list could make it endless.
        let slots = std::iter::from_fn(|| self.header.new_samples.pop(&self.samples));
        slots.take(MAX_UNREAD as usize).map(read)
    }

    pub(crate) fn set_cpu_status(&self, status: Status) {
        self.header.cpu_status.fetch_max(status as u32, Relaxed);
    }

    /// Whether the processes are sampled.
    pub fn cpu_status(&self) -> Status {
        let number = self.header.cpu_status.load(Relaxed) as usize;
        [Status::Off, Status::On].get(number).copied().unwrap_or(Status::StoodDown)
    }

    /// Asks the process that has this thread to give it a timer. The process does so at its next
    /// sample, or in [`serve_requests`](crate::cpu::serve_requests). A later request may displace
    /// this one.
    pub fn ask_for_timer(&self, os_thread: u32) {
        let requests = &self.header.timer_requests;
        requests[os_thread as usize % requests.len()].store(os_thread, Relaxed);
    }
}
