//! Writes CPU samples and allocations.
//!
//! Each becomes a note, at its place among the slices of its thread. A sample's code gets its name a
//! little later. The file then gets a note with that name, and the sample again in the form that
//! viewers show.

use super::encoder::{Entry, Sample, Shape};
use super::timeline::{Timeline, Unnamed};
use crate::args::Tag;
use crate::location;
use range_report::event::{Amount, ThreadKey, Time, USAGE, Usage, Value};
use range_report::tracker::OpenRanges;

impl Timeline {
    pub fn usage(&mut self, open: &mut OpenRanges<Self>, usage: &Usage<'_>, time: Time) {
        let (thread, path) = (open.stack.thread, self.name_path(open, usage.path, None, time));
        let amounts = match usage.amount {
            Amount::Cpu { .. } if !open.is_on => return,
            Amount::Cpu { nanos, code, os_thread } => {
                vec![
                    (Tag::CpuTime, nanos),
                    (Tag::Code, code.index as u64),
                    (Tag::OsThread, os_thread),
                ]
            }
            Amount::Allocations(own) => {
                vec![(Tag::Allocations, own.count), (Tag::AllocatedBytes, own.bytes)]
            }
        };
        let place = [(Tag::ParentPath, path), (Tag::Inner, usage.inner.into())];
        let numbers = place.into_iter().filter(|(_, number)| *number != 0).chain(amounts);
        let tags = &Vec::from_iter(numbers.map(|(tag, number)| (tag, Value::Unsigned(number))));
        let is_written =
            self.instant(&Entry { tags, ..Entry::new(Shape::Note, &USAGE, thread, time) });

        if let (true, Amount::Cpu { code, os_thread, .. }) = (is_written, usage.amount) {
            let open_sites = open.stack.ranges.iter().map(|range| range.site);
            let sites = open_sites.chain(usage.path.iter().map(|step| step.site));
            let mut stack = Vec::from_iter(sites.map(|site| site.name));
            // A recursive function has one frame, as it has one row of the call tree.
            stack.dedup();
            let sample = Sample { thread, os_thread, time, stack };
            let is_first = open.data.codes.insert(code.index);
            self.unnamed.push_back(Unnamed { sample, code, is_first });
        }
    }

    /// Writes the samples whose code has got its name.
    pub fn write_named_samples(&mut self) {
        while let Some(&location) = self.unnamed.front().and_then(|first| first.code.location.get())
            && let Some(Unnamed { mut sample, code, is_first }) = self.unnamed.pop_front()
        {
            if is_first {
                let mut tags = location::to_tags(location);
                tags.push((Tag::Code, Value::Unsigned(code.index as u64)));
                let process = ThreadKey::of_process(sample.thread.pid);
                self.note_with_text(&Entry {
                    tags: &tags,
                    ..Entry::new(Shape::Note, &USAGE, process, sample.time)
                });
            }
            if sample.stack.last() != Some(&location.function) {
                sample.stack.push(location.function);
            }
            self.sample(&sample);
        }
    }
}
