//! Decides how each event shows on the timeline.
//!
//! | Event | In the file |
//! |---|---|
//! | A push/pop range, or a poll | A slice of its thread |
//! | A start/end range | A slice of its process |
//! | A future | A note where it is created, and a slice of its process from its first poll on |
//! | Counted calls, CPU samples and allocations | A note |
//! | A launch and its work | An instant, with an arrow to a slice on the track of the stream |

use super::encoder::{Arrow, End, Entry, Shape, Slice, arrow_id};
use super::timeline::Timeline;
use crate::about::About;
use crate::args::{SHED, Tag};
use range_backend::Payload;
use range_report::event::{
    Counted, Event, EventKind, Id, LAUNCH, NO_VALUES, Parent, PathStep, Process, Role, Shed, Site,
    State, ThreadKey, Time, Value, Values, Work,
};
use range_report::tracker::{Launch, Observer, OpenRanges, Range, Task};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem;

type Open = OpenRanges<Timeline>;

/// Slices have to nest, so a range that ends out of order cuts the slices inside it. This many of
/// the innermost begin again at once. Any others do so only for their own ends.
const MAX_RESUMED: usize = 8;

const CONTINUES: &[(Tag, Value)] = &[(Tag::Continues, Value::Bool(true))];

/// How an open range stands in the file.
#[derive(Clone, Default)]
pub enum Shown {
    /// It is not in the file, or has been ended there.
    #[default]
    Absent,
    Open(Slice),
    /// Its slice has been cut, because a range around it has ended.
    Suspended(Slice),
}

impl From<Option<Slice>> for Shown {
    fn from(slice: Option<Slice>) -> Self {
        slice.map_or(Self::Absent, Self::Open)
    }
}

#[derive(Clone, Default)]
pub struct ProcessData {
    /// The id of each path of counted calls that the file has named. The key is the id of its parent,
    /// the index of its site, whether it is detached, and how it was shed.
    paths: FxHashMap<(u64, usize, bool, Option<Shed>), u64>,
    /// The states that the file has given, of those that hold for the whole recording.
    lasting_states: Vec<State>,
    /// The index of each code that the file has had a sample of.
    pub codes: FxHashSet<usize>,
}

#[derive(Clone, Default)]
pub struct ThreadData {
    is_described: bool,
    /// When the thread's last slice ended.
    popped: Time,
}

impl Observer for Timeline {
    type Process = ProcessData;
    type Thread = ThreadData;
    type Range = Shown;
    /// Whether ranges were on, so that the launch and its work belong in the file.
    type Launch = bool;

    fn process(&mut self, event: &Event<'_>, process: &Process) -> ProcessData {
        self.latest = self.latest.max(event.time);
        let about = About::of(process, event.thread.pid, event.time);
        self.encoder.process(&about, event.time, &mut self.buffer);
        ProcessData::default()
    }

    #[inline]
    fn begin(&mut self, open: &mut Open, range: &Range<()>) -> Shown {
        let push = Entry::new(Shape::Push, range.site, self.thread_of(open), range.began);
        let push = Entry { values: range.values(), ..push };
        let mut tags = match range.role {
            Role::Call => Vec::new(),
            Role::Poll(id) => return self.begin_poll(open, id, range.began),
            Role::Detached => vec![(Tag::Detached, Value::Bool(true))],
            Role::CountedCaller => vec![(Tag::NotTimed, Value::Bool(true))],
            Role::StartEnd(id) | Role::Future(id) => vec![(Tag::Id, Value::Unsigned(id))],
        };
        if let Parent::Named(id) = range.parent {
            tags.push((Tag::Parent, Value::Unsigned(id)));
        }
        let entry = Entry { tags: &tags, ..push };
        match range.role {
            Role::StartEnd(id) => {
                self.begin_slice(&Entry { shape: Shape::Start(id), ..entry }).into()
            }
            Role::Future(id) => {
                let is_written = self.instant(&Entry { shape: Shape::Note, ..entry });
                if is_written && range.parent == Parent::Enclosing {
                    self.encoder.arrow(Arrow::Tail, id, entry.thread, entry.time, &mut self.buffer);
                }
                Shown::Absent
            }
            _ => {
                // Another tool's range may begin just before the last one has ended.
                let time = range.began.max(open.stack.data.popped);
                self.begin_slice(&Entry { time, arrow_from: link_of(range.parent, open), ..entry })
                    .into()
            }
        }
    }

    #[inline]
    fn pop(&mut self, open: &mut Open, depth: usize, time: Time) {
        let (thread, time) = (open.stack.thread, time.max(open.stack.data.popped));
        open.stack.data.popped = time;
        let [range, inside @ ..] = &mut open.stack.ranges[depth..] else { return };
        let inner =
            (!inside.is_empty()).then_some((Tag::Inner, Value::Unsigned(inside.len() as u64)));
        // A suspended slice has nothing inside it, so its end cuts nothing.
        let cut = if matches!(range.data, Shown::Open(_)) { inside } else { &mut [] };
        cut.iter_mut().rev().for_each(|inner| self.suspend(&mut inner.data, thread, time));
        self.resume(&mut range.data, thread, time);
        self.end_range(range, thread, time, inner.as_slice());
        let first = cut.len().saturating_sub(MAX_RESUMED);
        cut[first..].iter_mut().for_each(|inner| self.resume(&mut inner.data, thread, time));
    }

    fn end_task(&mut self, open: &mut Open, mut task: Task<Shown>, thread: ThreadKey, time: Time) {
        self.thread_of(open);
        match task.range.role {
            Role::Future(id) if !task.has_begun => {
                let values = &Values { fields: task.range.recorded, ..Values::default() };
                let tags = &[(Tag::Drops, Value::Unsigned(id))];
                let note = Entry::new(Shape::Note, task.range.site, thread, time);
                self.instant(&Entry { values, tags, ..note });
            }
            _ => self.end_range(&mut task.range, thread, time, &[]),
        }
    }

    fn launch(&mut self, open: &mut Open, event: &Event<'_>) -> bool {
        let EventKind::Launch { id, expects_work } = event.kind else { return false };
        let tags =
            [(Tag::Launch, Value::Unsigned(id.into())), (Tag::ExpectsWork, Value::Bool(true))];
        let shape = Shape::Launch(launch_arrow(open.pid, id));
        let launch = Entry::new(shape, &LAUNCH, self.thread_of(open), event.time);
        if open.is_on {
            self.instant(&Entry { tags: &tags[..1 + usize::from(expects_work)], ..launch });
        }
        open.is_on
    }

    fn work(
        &mut self,
        _: &mut ProcessData,
        event: &Event<'_>,
        site: &'static Site,
        work: Work,
        launch: Option<&mut Launch<bool>>,
    ) {
        let Work { device, stream, nanos, .. } = work;
        let numbers =
            [work.launch.into(), device.into(), stream.into(), nanos].map(Value::Unsigned);
        let tags = [Tag::Launch, Tag::Device, Tag::Stream, Tag::Lasted].into_iter().zip(numbers);
        // The clocks of the host and the GPU agree only to within microseconds.
        let time =
            event.time.max(launch.as_ref().map_or(0, |launch| launch.time).saturating_add(1));
        if launch.as_ref().is_none_or(|launch| launch.data) {
            let is_first = launch.is_some_and(|launch| !launch.has_had_work);
            let arrow = is_first.then(|| launch_arrow(event.thread.pid, work.launch));
            let shape = Shape::Work(nanos, self.streams.track(event.thread.pid, work, time), arrow);
            let work = Entry::new(shape, site, event.thread, time);
            self.instant(&Entry { values: event.values, tags: &Vec::from_iter(tags), ..work });
        }
    }

    fn other(&mut self, open: &mut Open, event: &Event<'_>) {
        let Event { kind, thread, time, values } = *event;
        match kind {
            EventKind::State(State::Alive) if open.is_idle() => {}
            EventKind::State(state) if open.data.lasting_states.contains(&state) => {}
            EventKind::State(state) => {
                use State::{AllocationsCounted, CpuSampled, CpuStoodDown, NoGpuTime};
                if matches!(state, NoGpuTime(_) | CpuSampled(_) | CpuStoodDown | AllocationsCounted)
                {
                    open.data.lasting_states.push(state);
                }
                self.state(thread.pid, state, time);
            }
            EventKind::Thread { os_id, name } => {
                open.stack.data.is_described = true;
                self.thread(thread, os_id, name);
            }
            EventKind::Mark(site) | EventKind::Counter(site) => {
                let mark =
                    Entry { values, ..Entry::new(Shape::Mark, site, self.thread_of(open), time) };
                match (kind, values.payload) {
                    // No viewer could plot such a sample, so it becomes a mark.
                    (EventKind::Counter(_), Some(Payload::Float(n))) if !n.is_finite() => {
                        let tags = &[(Tag::NonFiniteSample, Value::Float(n))];
                        self.instant(&Entry { values: &only_name(values), tags, ..mark })
                    }
                    (EventKind::Counter(_), Some(_)) => {
                        self.instant(&Entry { shape: Shape::Counter, ..mark })
                    }
                    _ => self.instant(&mark),
                };
            }
            EventKind::Counted(counted) => {
                _ = self.name_path(open, counted.path, Some(counted), time)
            }
            EventKind::Usage(usage) => self.usage(open, usage, time),
            _ => {}
        }
    }
}

impl Timeline {
    /// Makes what follows independent of what has been written. Gives the timeline for the header that
    /// begins the open ranges again.
    pub fn cut(&mut self, processes: &mut [Open]) -> Self {
        let mut links = FxHashMap::default();
        for open in processes {
            open.data = ProcessData::default();
            let link = |&id: &Id| Some(((open.pid, id), link_of(Parent::Named(id), open)?.1));
            links.extend(open.tasks.keys().filter_map(link));
        }
        self.forget_definitions();
        Self::new(self.encoder.cut(links), None)
    }

    /// The current thread, which is described first if no event has done that.
    #[inline]
    fn thread_of(&mut self, open: &mut Open) -> ThreadKey {
        if !mem::replace(&mut open.stack.data.is_described, true) {
            self.thread(open.stack.thread, None, None);
        }
        open.stack.thread
    }

    /// The first poll also begins the slice of the whole future, and gets the arrow from its parent.
    #[inline(never)]
    fn begin_poll(&mut self, open: &mut Open, id: Id, time: Time) -> Shown {
        let arrow_from = link_of(open.tasks[&id].range.parent, open);
        let Some(future) = open.tasks.get_mut(&id) else { return Shown::Absent };
        let (is_first, future) = (!future.has_begun, &mut future.range);
        let push = Entry::new(Shape::Push, future.site, open.stack.thread, time);
        if is_first {
            let (values, tags) = (future.values(), &[(Tag::LifeOf, Value::Unsigned(id))]);
            future.data =
                self.begin_slice(&Entry { shape: Shape::Start(id), values, tags, ..push }).into();
        }
        let (values, tags) = (&only_name(future.values()), &[(Tag::PollOf, Value::Unsigned(id))]);
        let arrow_from = arrow_from.filter(|_| is_first);
        let slice = self.begin_slice(&Entry { values, tags, arrow_from, ..push });
        if is_first && future.parent == Parent::Enclosing && slice.is_some() {
            self.encoder.arrow(Arrow::Head, id, push.thread, time, &mut self.buffer);
        }
        slice.into()
    }

    #[inline]
    fn end_range(
        &mut self,
        range: &mut Range<Shown>,
        thread: ThreadKey,
        time: Time,
        tags: &[(Tag, Value)],
    ) {
        if let Shown::Open(slice) = &mem::take(&mut range.data) {
            let end = End { slice, thread, time, recorded: &range.recorded, tags };
            self.end_slice(end, range.is_unfinished);
        }
    }

    /// Ends the slice of a range that goes on.
    fn suspend(&mut self, shown: &mut Shown, thread: ThreadKey, time: Time) {
        if let Shown::Open(slice) = shown {
            self.end_slice(
                End { slice, thread, time, recorded: &NO_VALUES.fields, tags: CONTINUES },
                false,
            );
            *shown = Shown::Suspended(slice.clone());
        }
    }

    #[inline]
    fn resume(&mut self, shown: &mut Shown, thread: ThreadKey, time: Time) {
        if let Shown::Suspended(Slice { site, name, .. }) = shown {
            let values = &Values { name: name.take().map(String::from), ..Values::default() };
            let push = Entry::new(Shape::Push, site, thread, time);
            *shown = self.begin_slice(&Entry { values, tags: CONTINUES, ..push }).into();
        }
    }

    /// Writes a note for each call of a path that the file has not named, and one for the whole path if
    /// there is `news` of it. Gives the path's id, which is zero for an empty path.
    pub fn name_path(
        &mut self,
        open: &mut Open,
        path: &[PathStep],
        news: Option<&Counted<'_>>,
        time: Time,
    ) -> u64 {
        let mut parent = 0;
        for (at, step) in path.iter().enumerate() {
            let (thread, paths) = (self.thread_of(open), &mut open.data.paths);
            let new = paths.len() as u64 + 1;
            let id =
                *paths.entry((parent, step.site.index, step.is_detached, step.shed)).or_insert(new);
            let news = news.filter(|_| at + 1 == path.len());
            if id == new || news.is_some() {
                let news = news.copied().unwrap_or_default();
                let tags = &tags_of_path(id, parent, step, news);
                let note = &Entry { tags, ..Entry::new(Shape::Note, step.site, thread, time) };
                self.locate(note);
                self.instant(note);
            }
            parent = id;
        }
        parent
    }
}

/// Ends every open slice of a process, where the file has stopped.
pub fn end_all(open: &mut Open, timeline: &mut Timeline) {
    for stack in open.stacks_mut() {
        for range in stack.ranges.iter_mut().rev() {
            timeline.end_range(range, stack.thread, Time::MAX, &[]);
        }
    }
    for task in open.tasks.values_mut() {
        timeline.end_range(&mut task.range, task.thread, Time::MAX, &[]);
    }
}

fn only_name(values: &Values) -> Values {
    Values { name: values.name.clone(), ..Values::default() }
}

/// The id and the link of a named parent, if its slice is open.
#[inline]
fn link_of(parent: Parent, open: &Open) -> Option<(Id, u64)> {
    let Parent::Named(id) = parent else { return None };
    let Shown::Open(slice) = &open.tasks.get(&id)?.range.data else { return None };
    Some((id, slice.link?))
}

/// The high bit keeps it apart from the arrow of any future.
fn launch_arrow(pid: u32, launch: u32) -> u64 {
    arrow_id(pid, 1 << 39 | u64::from(launch))
}

fn tags_of_path(id: u64, parent: u64, step: &PathStep, counted: Counted<'_>) -> Vec<(Tag, Value)> {
    let mut tags = vec![
        (Tag::Path, Value::Unsigned(id)),
        (Tag::ParentPath, Value::Unsigned(parent)),
        (Tag::Inner, Value::Unsigned(counted.inner.into())),
        (Tag::UntimedCalls, Value::Unsigned(counted.calls)),
        (Tag::Sampled, Value::Unsigned(counted.nanos)),
        (Tag::SamplingError, Value::Unsigned(counted.error)),
        (Tag::Lasted, Value::Unsigned(counted.longest)),
        (Tag::Detached, Value::Bool(step.is_detached)),
        (Tag::InCallers, Value::Bool(counted.is_in_callers)),
        (Tag::UntimedPayload, Value::Float(counted.payload)),
    ];
    let absent = [Value::Unsigned(0), Value::Bool(false), Value::Float(0.0)];
    tags.retain(|(_, value)| !absent.contains(value));
    let shed = SHED.into_iter().find(|(shed, _)| step.shed == Some(*shed));
    tags.extend(shed.map(|(_, name)| (Tag::Shed, Value::Text(name.into()))));
    tags
}
