//! Turns the [words] of a log back into events.

use crate::thread::{Counts, Emitter, OpenRange, Thread};
use range_backend::Payload;
use range_probe::words::{self, BOOL, FLOAT, SIGNED, TEXT, UNSIGNED, UNSIGNED_LIST, Wait};
use range_report::event::{
    Ending, EventKind, GPU_WAIT, Id, NO_VALUES, NoGpuTime, Parent, Role, State, Target, ThreadKey,
    Value, Values, WAIT, Work, intern, set_field,
};
use std::collections::BTreeMap;

/// What comes before the last header of an event, besides its values.
#[derive(Default)]
struct Extras {
    id: Id,
    parent: Option<Id>,
    /// The path of the counted call that the event is inside, or zero.
    caller: u32,
    counted: Counts,
}

#[derive(Default)]
pub struct Decoder {
    /// The values of the event that is being read.
    values: Values,
    /// The latest [`words::WORK_DATA`].
    work: [u64; 5],
    /// The names given to threads that have had no events yet, by the operating system's ids.
    early_names: BTreeMap<u64, String>,
}

impl Decoder {
    /// Sends the event that `words` start with, which is from `threads[at]`, and moves past it.
    #[inline]
    pub fn decode(
        &mut self,
        words: &mut &[u64],
        threads: &mut [Thread],
        at: usize,
        out: &mut Emitter<'_>,
    ) {
        let mut extras = Extras::default();
        let has_values = words[0] as u8 >= words::ID;
        while words[0] as u8 >= words::ID {
            self.read_value(words, &mut extras);
        }
        let &[header, ticks] = take(words, 2) else { unreachable!() };
        out.ticks = ticks;
        if header as u8 == words::OTHER_THREAD {
            return self.name_other_thread(header >> 8, threads, out);
        }
        let thread = &mut threads[at];
        thread.take_samples(out);
        let callers = if extras.caller == 0 { 0 } else { thread.open_callers(extras.caller, out) };
        let kind = self.kind(header, &extras, thread, out);
        kind.inspect(|&kind| out.send(kind, thread.key, &self.values));
        if kind.is_some() && matches!(header as u8, words::PUSH | words::WAIT) {
            let id = if header as u8 == words::PUSH { header >> 8 } else { 0 };
            thread.open.push(OpenRange { id, node: words::node_of(id), callers });
        } else {
            thread.close(callers, 0, out);
        }
        if has_values {
            (self.values.name, self.values.payload) = (None, None);
            self.values.fields.clear();
        }
    }

    /// The event for a header. It is `None` if there is nothing to send, or it has been sent already.
    #[inline]
    fn kind(
        &mut self,
        header: u64,
        extras: &Extras,
        thread: &mut Thread,
        out: &mut Emitter<'_>,
    ) -> Option<EventKind<'static>> {
        let Extras { id, counted, .. } = *extras;
        let (number, parent) =
            (header >> 8, extras.parent.map_or(Parent::Enclosing, Parent::Named));
        let mut site = || out.sites.get(number as u32);
        let process = ThreadKey::of_process(thread.key.pid);
        Some(match header as u8 {
            words::PUSH => {
                let node = thread.cursor.memory().node(words::node_of(number))?;
                // If the thread has never counted anything, the open ranges are all the callers anyway.
                let is_detached =
                    node.is_detached() && thread.cursor.counted_nodes().next().is_some();
                let role = match (id, parent) {
                    (0, Parent::Enclosing) if is_detached => Role::Detached,
                    (0, _) => Role::Call,
                    _ => Role::Poll(id),
                };
                EventKind::Begin { site: out.sites.get(node.site())?, role, parent }
            }
            words::WAIT if number == Wait::ForGpu as u64 => EventKind::push(&GPU_WAIT),
            words::WAIT => EventKind::push(&WAIT),
            words::POP => {
                thread.pop(number, out);
                return None;
            }
            words::COUNTED => {
                thread.add_count((number as u32, counted), out);
                return None;
            }
            words::RECORD_PUSHED => {
                EventKind::Record(Target::Pushed { inner: thread.inner(number)? })
            }
            words::START => EventKind::Begin { site: site()?, role: Role::StartEnd(id), parent },
            words::CREATE => EventKind::Begin { site: site()?, role: Role::Future(id), parent },
            words::MARK => EventKind::Mark(site()?),
            words::COUNTER => EventKind::Counter(site()?),
            words::END => EventKind::End(Target::Id(number), Ending::Now),
            words::END_WITH_LAST_POLL => EventKind::End(Target::Id(number), Ending::WithLastPoll),
            words::RECORD => EventKind::Record(Target::Id(number)),
            words::LAUNCH => {
                EventKind::Launch { id: number as u32, expects_work: number >> 32 != 0 }
            }
            words::WORK => {
                let (site, [launch, place, began, nanos, bytes]) = (site()?, self.work);
                self.values.payload = (launch & 1 == 1).then_some(Payload::Unsigned(bytes));
                let [launch, device, stream] = [launch >> 1, place >> 32, place].map(|n| n as u32);
                let work = EventKind::Work(site, Work { launch, device, stream, nanos });
                out.ticks = began;
                out.send(work, process, &self.values);
                return None;
            }
            words::THREAD => {
                let name = self.early_names.remove(&number).or(self.values.name.take());
                let name = name.unwrap_or_else(|| format!("thread {}", thread.key.number));
                thread.rename(number, name, out);
                return None;
            }
            tag => {
                let state = match tag {
                    words::GPU_DROPPED => State::GpuDropped(number),
                    words::NO_GPU_TIME => State::NoGpuTime(NoGpuTime::from_number(number)),
                    _ if number == 0 => State::SwitchedOff,
                    _ => State::SwitchedOn,
                };
                out.send(EventKind::State(state), process, &NO_VALUES);
                return None;
            }
        })
    }

    #[cold]
    fn name_other_thread(&mut self, os_id: u64, threads: &mut [Thread], out: &mut Emitter<'_>) {
        let name = self.values.name.take().unwrap_or_default();
        match threads.iter_mut().rfind(|thread| thread.os_id == Some(os_id)) {
            Some(thread) => thread.rename(os_id, name, out),
            None => _ = self.early_names.insert(os_id, name),
        }
    }

    fn read_value(&mut self, words: &mut &[u64], extras: &mut Extras) {
        let tag = words[0] as u8;
        let mut number = || take(words, 1)[0] >> 8;
        match tag {
            words::ID => extras.id = number(),
            words::PARENT => extras.parent = Some(number()),
            words::CALLER => extras.caller = number() as u32,
            words::CALLS => extras.counted.calls = (number(), f64::from_bits(take(words, 1)[0])),
            words::ALLOCATED => {
                let data = take(words, 3);
                extras.counted.allocated = (data[1], data[2]);
            }
            words::WORK_DATA => {
                let count = number();
                self.work.copy_from_slice(take(words, count));
            }
            words::NAME => self.values.name = Some(read_text(words)),
            words::FIELD => {
                let name = intern(&read_text(words));
                set_field(&mut self.values.fields, name, read_value(words));
            }
            _ => self.values.payload = read_value(words).to_payload(),
        }
    }
}

fn take<'a>(words: &mut &'a [u64], count: u64) -> &'a [u64] {
    words.split_off(..count as usize).expect("an event is published whole")
}

fn read_text(words: &mut &[u64]) -> String {
    let length = take(words, 1)[0] >> 8;
    let mut bytes =
        Vec::from_iter(take(words, length.div_ceil(8)).iter().flat_map(|word| word.to_le_bytes()));
    bytes.truncate(length as usize);
    String::from_utf8(bytes)
        .unwrap_or_else(|damaged| String::from_utf8_lossy(damaged.as_bytes()).into())
}

fn read_value(words: &mut &[u64]) -> Value {
    let tag = words[0] as u8;
    if tag == TEXT {
        return Value::Text(read_text(words));
    }
    let data = &take(words, 1 + (words[0] >> 8))[1..];
    match tag {
        UNSIGNED => Value::Unsigned(data[0]),
        SIGNED => Value::Signed(data[0] as i64),
        FLOAT => Value::Float(f64::from_bits(data[0])),
        BOOL => Value::Bool(data[0] != 0),
        UNSIGNED_LIST => Value::UnsignedList(data.into()),
        _ => Value::SignedList(data.iter().map(|&n| n as i64).collect()),
    }
}
