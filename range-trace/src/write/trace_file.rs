//! A trace file in either format, which balances even if it has to stop at a limit.

use super::args::Tag;
use super::destination::Destination;
use super::output::Output;
use super::streams::Streams;
use super::writer::{Arrow, End, Entry, Shape, Writer, Written, arrow_id};
use super::{gzip, json, perfetto};
use crate::call_path::CallPath;
use crate::event::{
    Counted, Event, Fields, Id, NO_VALUES, Process, Role, State, Step, Thread, ThreadKey, Time,
    Values, Work,
};
use crate::os;
use crate::site::{LAUNCH, LIMIT, Site};
use crate::value::Value;
use range_core::Payload;
use rustc_hash::FxHashSet;
use std::path::Path;
use std::{io, mem};

/// How an open range stands in the file.
#[derive(Clone, Default)]
pub enum Slice {
    /// It is not in the file, or has been ended there.
    #[default]
    Absent,
    Open(Written),
    /// A range around it has ended, so its slice has had to.
    Suspended(Written),
}

impl Slice {
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Open(_))
    }

    /// Has the slice's end say that its range went on.
    pub fn set_still_open(&mut self) {
        if let Self::Open(written) | Self::Suspended(written) = self {
            written.is_still_open = true;
        }
    }
}

/// The range of `parent =`, with its id.
type Source<'a> = Option<(Id, &'a Slice)>;

pub struct TraceFile {
    #[cfg(feature = "cli")]
    pub is_json: bool,
    writer: Box<dyn Writer>,
    out: Output,
    streams: Streams,
    /// By each site's index, whether the file has said where it is.
    is_located: Vec<bool>,
    /// The paths that the file has named, each with its process.
    paths: FxHashSet<(u32, u64)>,
    limit: Option<u64>,
    /// The bytes that are set aside for the ends of the open ranges, and for the finish.
    reserved: u64,
    /// The latest time in the file.
    latest: Time,
    /// When it last said that its process was alive.
    said_alive: Time,
    is_cut: bool,
}

/// No event is longer than this, in either format, apart from its text and its fields.
const EVENT: u64 = 600;

const CONTINUES: [(Tag, Value); 1] = [(Tag::Continues, Value::Bool(true))];

/// The least time, in nanoseconds, before a quiet file says that its process is alive.
const LEAST_PAUSE: u64 = 100_000_000;

/// An escape takes 6 bytes, and padding can double that.
fn most_bytes(text: &str) -> u64 {
    12 * text.len() as u64
}

fn most_bytes_of_end(site: &Site, name: Option<&str>) -> u64 {
    EVENT + most_bytes(name.unwrap_or(site.name)) + site.domain.map_or(0, most_bytes)
}

fn most_bytes_of_fields(fields: &Fields) -> u64 {
    let of_value = |value: &Value| match value {
        Value::Text(text) => most_bytes(text),
        Value::UnsignedList(all) => 50 * all.len() as u64,
        Value::SignedList(all) => 50 * all.len() as u64,
        _ => 0,
    };
    fields.iter().map(|(name, value)| 80 + most_bytes(name) + of_value(value)).sum()
}

fn most_bytes_of_entry(Entry { site, values, .. }: &Entry<'_>) -> u64 {
    let constants = [Some(site.name), site.category, site.module].into_iter().flatten();
    4 * most_bytes_of_end(site, values.name.as_deref())
        + constants.map(most_bytes).sum::<u64>()
        + most_bytes_of_fields(&values.fields)
}

impl TraceFile {
    pub fn create(path: &Path, destination: Destination, limit: Option<u64>) -> io::Result<Self> {
        let is_json = !gzip::has_extension(&gzip::unpacked(path), "pftrace");
        let (writer, ending): (Box<dyn Writer>, &[u8]) = if is_json {
            (Box::<json::Writer>::default(), b"\n]\n")
        } else {
            (Box::<perfetto::Writer>::default(), b"")
        };
        let out = Output::create(path, destination, ending)?;
        Ok(Self {
            #[cfg(feature = "cli")]
            is_json,
            writer,
            out,
            streams: Streams::default(),
            is_located: Vec::new(),
            paths: FxHashSet::default(),
            limit,
            reserved: 2 * EVENT,
            latest: 0,
            said_alive: 0,
            is_cut: false,
        })
    }

    pub fn path(&self) -> &Path {
        &self.out.path
    }

    pub fn process(&mut self, process: &Process) {
        self.latest = self.latest.max(process.began);
        self.writer.process(process, &mut self.out);
    }

    /// Adds an event from another tool to a JSON file. It is an object that lacks only its `ts`.
    #[cfg(feature = "cli")]
    pub fn copy(&mut self, event: &str, time: Option<Time>) {
        self.out.flush_if_full();
        self.writer.copy(event, time, &mut self.out);
    }

    pub fn thread(&mut self, thread: &Thread) {
        if self.admits(thread.key, || EVENT + thread.name.as_deref().map_or(0, most_bytes)) {
            self.writer.thread(thread, &mut self.out);
        }
    }

    /// Begins a push/pop range that is no poll.
    #[inline]
    pub fn push(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        role: Role,
        source: Source<'_>,
    ) -> Slice {
        let tags = match role {
            Role::Call { parent: None } | Role::Poll(_) => Vec::new(),
            Role::Call { parent: Some(id) } => vec![(Tag::Parent, Value::Unsigned(id))],
            Role::Stray => vec![(Tag::Stray, Value::Bool(true))],
            Role::Caller => vec![(Tag::NotTimed, Value::Bool(true))],
        };
        self.begin(&Entry {
            tags: &tags,
            source: link_of(source),
            ..entry(Shape::Push, event, site)
        })
    }

    /// `event` has the future's values. `has_arrow` says that [`Self::create_future`] began one.
    pub fn poll(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        future: Id,
        source: Source<'_>,
        has_arrow: bool,
    ) -> Slice {
        let values = &Values { name: event.values.name.clone(), ..Values::default() };
        let tags = &[(Tag::PollOf, Value::Unsigned(future))];
        let slice = self.begin(&Entry {
            values,
            tags,
            source: link_of(source),
            ..entry(Shape::Push, event, site)
        });
        if has_arrow && slice.is_open() {
            self.writer.arrow(Arrow::Head, future, event.thread, event.time, &mut self.out);
        }
        slice
    }

    pub fn start(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        id: Id,
        parent: Option<Id>,
    ) -> Slice {
        self.begin(&Entry { tags: &ids(id, parent), ..entry(Shape::Start(id), event, site) })
    }

    /// `has_arrow` says that it is made inside a slice of its thread.
    pub fn create_future(
        &mut self,
        event: &Event<'_>,
        site: &'static Site,
        id: Id,
        parent: Option<Id>,
        has_arrow: bool,
    ) {
        if self
            .write(&Entry { tags: &ids(id, parent), ..entry(Shape::Note, event, site) })
            .is_some()
            && has_arrow
        {
            self.writer.arrow(Arrow::Tail, id, event.thread, event.time, &mut self.out);
        }
    }

    /// Begins the slice that lasts from a future's first poll to its end.
    pub fn begin_life(&mut self, event: &Event<'_>, site: &'static Site, id: Id) -> Slice {
        self.begin(&Entry {
            tags: &[(Tag::LifeOf, Value::Unsigned(id))],
            ..entry(Shape::Start(id), event, site)
        })
    }

    /// Ends a future that has had no poll.
    pub fn drop_future(
        &mut self,
        site: &'static Site,
        id: Id,
        thread: ThreadKey,
        time: Time,
        recorded: &Fields,
    ) {
        let values = &Values { fields: recorded.clone(), ..Values::default() };
        let tags = &[(Tag::Drops, Value::Unsigned(id))];
        self.write(&Entry { shape: Shape::Note, site, thread, time, values, tags, source: None });
    }

    /// Writes a note for the path, after one for each of its callers that the file has not named yet.
    pub fn counted(&mut self, event: &Event<'_>, path: &'static CallPath, counted: Counted) {
        for step in path.downwards() {
            let is_last = step.id == path.id;
            if self.paths.insert((event.thread.pid, step.id)) || is_last {
                let tags = &tags_of(step, if is_last { counted } else { Counted::default() });
                let entry = &Entry { tags, ..entry(Shape::Note, event, step.site) };
                self.locate(entry);
                self.write(entry);
            }
        }
    }

    pub fn launch(&mut self, event: &Event<'_>, id: u32, expects_work: bool) {
        let tags =
            [(Tag::Launch, Value::Unsigned(id.into())), (Tag::ExpectsWork, Value::Bool(true))];
        let tags = &tags[..1 + usize::from(expects_work)];
        let entry = &Entry { tags, ..entry(Shape::Mark, event, &LAUNCH) };
        if self.makes_room_for(entry) {
            self.writer.launch(entry, launch_arrow(event.thread.pid, id), &mut self.out);
        }
    }

    /// `has_arrow` says that it is the first work of its launch.
    pub fn work(&mut self, event: &Event<'_>, site: &'static Site, work: Work, has_arrow: bool) {
        let tags = &[
            (Tag::Launch, work.launch.into()),
            (Tag::Device, work.device.into()),
            (Tag::Stream, work.stream.into()),
            (Tag::Lasted, work.nanos),
        ]
        .map(|(tag, number)| (tag, Value::Unsigned(number)));
        let entry = &Entry { tags, ..entry(Shape::Mark, event, site) };
        if self.makes_room_for(entry) {
            let track = self.streams.track(event.thread.pid, work, event.time);
            let arrow = has_arrow.then(|| launch_arrow(event.thread.pid, work.launch));
            self.writer.work(entry, work.nanos, track, arrow, &mut self.out);
        }
    }

    /// Writes a mark or a counter's sample. A sample that no viewer could plot is written as a mark.
    pub fn instant(&mut self, event: &Event<'_>, site: &'static Site) {
        match (event.step, event.values.payload) {
            (Step::Counter(_), Some(Payload::Float(n))) if !n.is_finite() => {
                let tags = &[(Tag::OddSample, Value::Float(n))];
                let values = &Values { name: event.values.name.clone(), ..Values::default() };
                self.write(&Entry { values, tags, ..entry(Shape::Mark, event, site) })
            }
            (Step::Counter(_), Some(_)) => self.write(&entry(Shape::Counter, event, site)),
            _ => self.write(&entry(Shape::Mark, event, site)),
        };
    }

    #[inline]
    fn begin(&mut self, entry: &Entry<'_>) -> Slice {
        self.locate(entry);
        let Some(link) = self.write(entry) else { return Slice::Absent };
        let name = entry.values.name.as_deref();
        self.reserved += most_bytes_of_end(entry.site, name);
        Slice::Open(Written {
            site: entry.site,
            name: name.map(Box::from),
            began: entry.time,
            link,
            is_still_open: false,
        })
    }

    /// Says where the entry's site is in the source, unless the file has.
    #[inline]
    fn locate(&mut self, entry: &Entry<'_>) {
        if self.is_located.get(entry.site.index) != Some(&true) {
            self.write_location(entry);
        }
    }

    #[cold]
    fn write_location(&mut self, entry: &Entry<'_>) {
        let index = entry.site.index;
        self.is_located.resize(self.is_located.len().max(index + 1), false);
        self.is_located[index] = true;
        if let Some(&(file, line)) = entry.site.source.get()
            && self
                .admits(entry.thread, || 2 * EVENT + most_bytes(file) + most_bytes_of_entry(entry))
        {
            let tags =
                &[(Tag::File, Value::Text(file.into())), (Tag::Line, Value::Unsigned(line.into()))];
            self.write(&Entry {
                shape: Shape::Note,
                values: &NO_VALUES,
                tags,
                source: None,
                ..*entry
            });
        }
    }

    /// Gives the link, or `None` if the file has stopped.
    #[inline]
    fn write(&mut self, entry: &Entry<'_>) -> Option<Option<u64>> {
        self.makes_room_for(entry).then(|| self.writer.entry(entry, &mut self.out))
    }

    /// Returns `false` if the file has stopped.
    #[inline]
    fn makes_room_for(&mut self, entry: &Entry<'_>) -> bool {
        let is_admitted = self.admits(entry.thread, || most_bytes_of_entry(entry));
        if is_admitted {
            self.latest = self.latest.max(entry.time);
            self.out.flush_if_full();
        }
        is_admitted
    }

    /// Ends a push/pop range, as [`Step::Pop`] does.
    #[inline]
    pub fn pop(
        &mut self,
        mut slice: Slice,
        thread: ThreadKey,
        time: Time,
        recorded: &Fields,
        inner: usize,
    ) {
        self.resume(&mut slice, thread, time);
        let tags =
            Vec::from_iter((inner > 0).then_some((Tag::Inner, Value::Unsigned(inner as u64))));
        if let Slice::Open(written) = &slice {
            self.write_end(End { written, thread, time, recorded, tags: &tags });
        }
    }

    pub fn end(&mut self, slice: Slice, thread: ThreadKey, time: Time, recorded: &Fields) {
        if let Slice::Open(written) = &slice {
            self.write_end(End { written, thread, time, recorded, tags: &[] });
        }
    }

    /// Ends the slice of a range that goes on.
    pub fn suspend(&mut self, slice: &mut Slice, thread: ThreadKey, time: Time) {
        if let Slice::Open(written) = slice {
            self.write_end(End { written, thread, time, recorded: &Vec::new(), tags: &CONTINUES });
            *slice = Slice::Suspended(written.clone());
        }
    }

    #[inline]
    pub fn resume(&mut self, slice: &mut Slice, thread: ThreadKey, time: Time) {
        if let Slice::Suspended(Written { site, name, .. }) = slice {
            let values = &Values { name: mem::take(name).map(String::from), ..Values::default() };
            *slice = self.begin(&Entry {
                shape: Shape::Push,
                site,
                thread,
                time,
                values,
                tags: &CONTINUES,
                source: None,
            });
        }
    }

    #[inline]
    fn write_end(&mut self, end: End<'_>) {
        let is_admitted = self.admits(end.thread, || most_bytes_of_fields(end.recorded));
        if is_admitted {
            self.latest = self.latest.max(end.time);
        }
        let mut tags = end.tags.to_vec();
        if !is_admitted || end.written.is_still_open {
            tags.push((Tag::StillOpen, Value::Bool(true)));
        }
        let recorded = if is_admitted { end.recorded } else { &NO_VALUES.fields };
        let end = End { time: end.time.min(self.latest), recorded, tags: &tags, ..end };
        self.out.flush_if_full();
        self.writer.end(&end, &mut self.out);
        self.reserved -= most_bytes_of_end(end.written.site, end.written.name.as_deref());
    }

    /// That a process is alive is said if the file has been quiet for a while, and ever more seldom as that goes on.
    pub fn state(&mut self, pid: u32, state: State, mut time: Time) {
        let pause = LEAST_PAUSE.max(time.saturating_sub(self.latest) / 20);
        let has_room = !self.is_cut
            && self.limit.is_none_or(|limit| self.out.length() + self.reserved + EVENT <= limit);
        match state {
            State::Finished => time = self.cut().unwrap_or(time),
            State::Alive
                if has_room && time >= self.latest.max(self.said_alive).saturating_add(pause) =>
            {
                self.said_alive = time
            }
            State::Alive => return,
            _ if has_room => {}
            _ => return,
        }
        self.writer.state(pid, state, time, &mut self.out);
    }

    /// Whether there is room for so many bytes. The first time that there isn't, the file stops.
    #[inline]
    fn admits(&mut self, thread: ThreadKey, most: impl FnOnce() -> u64) -> bool {
        let Some(limit) = self.limit else { return true };
        if !self.is_cut && self.out.length() + self.reserved + most() > limit {
            self.stop(thread);
        }
        !self.is_cut
    }

    #[cold]
    fn stop(&mut self, thread: ThreadKey) {
        self.is_cut = true;
        let mark = Entry {
            shape: Shape::Mark,
            site: &LIMIT,
            thread,
            time: self.latest,
            values: &NO_VALUES,
            tags: &[],
            source: None,
        };
        self.writer.entry(&mark, &mut self.out);
        let path = self.out.path.display();
        os::warn(format_args!("{path} has reached NVTX_RANGE_TRACE_LIMIT, and stops here"));
    }

    /// The time when the file stopped, if it has. The open ranges are yet to be ended then.
    pub fn cut(&self) -> Option<Time> {
        self.is_cut.then_some(self.latest)
    }

    pub fn has_failed(&self) -> bool {
        self.out.status.is_err()
    }

    pub fn flush(&mut self) {
        self.out.flush();
    }

    pub fn close(self) -> io::Result<()> {
        self.out.close()
    }
}

#[inline]
fn entry<'a>(shape: Shape, event: &Event<'a>, site: &'static Site) -> Entry<'a> {
    Entry {
        shape,
        site,
        thread: event.thread,
        time: event.time,
        values: event.values,
        tags: &[],
        source: None,
    }
}

#[inline]
fn link_of(source: Source<'_>) -> Option<(Id, u64)> {
    match source? {
        (id, Slice::Open(written)) => Some((id, written.link?)),
        _ => None,
    }
}

/// It is above the id of any future.
fn launch_arrow(pid: u32, launch: u32) -> u64 {
    arrow_id(pid, 1 << 39 | u64::from(launch))
}

fn ids(id: Id, parent: Option<Id>) -> Vec<(Tag, Value)> {
    [(Tag::Id, Some(id)), (Tag::Parent, parent)]
        .into_iter()
        .filter_map(|(tag, id)| Some((tag, Value::Unsigned(id?))))
        .collect()
}

fn tags_of(path: &CallPath, counted: Counted) -> Vec<(Tag, Value)> {
    let numbers = [
        (Tag::Path, path.id),
        (Tag::ParentPath, path.parent.map_or(0, |parent| parent.id)),
        (Tag::Inner, counted.inner.into()),
        (Tag::UntimedCalls, counted.calls),
        (Tag::Sampled, counted.nanos),
        (Tag::SamplingError, counted.error),
        (Tag::Lasted, counted.longest),
    ];
    let numbers = numbers.into_iter().filter(|(_, number)| *number > 0);
    let flags = [(Tag::Stray, path.is_stray), (Tag::InCallers, counted.is_in_callers)];
    let flags =
        flags.into_iter().filter_map(|(tag, is_set)| is_set.then_some((tag, Value::Bool(true))));
    let payload =
        (counted.payload != 0.0).then_some((Tag::UntimedPayload, Value::Float(counted.payload)));
    numbers
        .map(|(tag, number)| (tag, Value::Unsigned(number)))
        .chain(flags)
        .chain(payload)
        .collect()
}
