//! Turns [words](super::words) back into events.

use super::listener::Listener;
use super::log::Cursor;
use super::words::{self, BOOL, FLOAT, SIGNED, TEXT, UNSIGNED, UNSIGNED_LIST};
use crate::event::{
    Ending, Id, NO_VALUES, Role, Sink, State, Step, Target, Thread, ThreadKey, Untimed, Values,
    Work, set_field,
};
use crate::site::{Site, intern};
use crate::value::Value;
use range_backend::Payload;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

/// What the collector knows of one thread.
pub struct Member {
    pub cursor: Cursor,
    pub thread: Thread,
    /// The tokens of its open push/pop ranges, the innermost last.
    tokens: Vec<u16>,
    /// By the site's index, the counted calls that the listeners have had.
    counted: BTreeMap<usize, (&'static Site, Untimed)>,
}

impl Member {
    pub fn new(cursor: Cursor) -> Self {
        let key =
            ThreadKey { pid: std::process::id(), number: cursor.log.thread_number.load(Relaxed) };
        Self {
            cursor,
            thread: Thread { key, ..Thread::default() },
            tokens: Vec::new(),
            counted: BTreeMap::new(),
        }
    }

    /// How many open ranges are inside the one with this token.
    #[inline]
    fn inner(&self, token: u16) -> Option<usize> {
        self.tokens.iter().rev().position(|&open| open == token)
    }

    pub fn add_untimed_calls(&mut self, ticks: u64, listeners: &mut [Listener]) {
        for (site, known) in self.counted.values_mut() {
            let verdict = self.cursor.log.sampler.verdict(site.index as u16);
            let new = verdict.map(|verdict| newly_counted(known, verdict.counted()));
            if let Some(new) = new.filter(|new| new.calls > 0) {
                send(listeners, Step::Untimed(site, new), self.thread.key, ticks, &NO_VALUES);
            }
        }
    }

    pub fn withdraw_allowances(&self) {
        let verdicts =
            self.counted.keys().filter_map(|&index| self.cursor.log.sampler.verdict(index as u16));
        verdicts.for_each(|verdict| verdict.withdraw_allowance());
    }
}

/// What a running total has beyond what is `known`, which it then replaces.
fn newly_counted(known: &mut Untimed, (calls, payload): (u64, f64)) -> Untimed {
    if calls <= known.calls {
        return Untimed::default();
    }
    let before = std::mem::replace(known, Untimed { calls, payload });
    Untimed { calls: calls - before.calls, payload: payload - before.payload }
}

#[inline(always)]
fn send(listeners: &mut [Listener], step: Step, thread: ThreadKey, ticks: u64, values: &Values) {
    listeners.iter_mut().for_each(|listener| listener.event(step, thread, ticks, values));
}

/// What comes before an event's head, beside its values.
#[derive(Default)]
struct Extras {
    id: Id,
    parent: Option<Id>,
    lasted: u64,
    counted: (u64, f64),
}

pub struct Decoder {
    /// By their index.
    sites: Vec<Option<&'static Site>>,
    values: Values,
    /// The latest [`words::WORK_DATA`].
    work: [u64; 5],
    /// What `name_thread` called the threads that have had no events, by the operating system's id.
    early_names: BTreeMap<u64, String>,
}

impl Decoder {
    pub const fn new() -> Self {
        Self {
            sites: Vec::new(),
            values: Values { name: None, payload: None, fields: Vec::new() },
            work: [0; 5],
            early_names: BTreeMap::new(),
        }
    }

    pub fn name_thread(
        &mut self,
        member: Option<&mut Member>,
        os_id: u64,
        name: String,
        listeners: &mut [Listener],
    ) {
        match member {
            Some(Member { thread, .. }) if thread.name.as_ref() == Some(&name) => {}
            Some(Member { thread, .. }) => {
                thread.os_id = Some(os_id);
                thread.name = Some(name);
                listeners.iter_mut().for_each(|listener| listener.pipeline.thread(thread));
            }
            None => _ = self.early_names.insert(os_id, name),
        }
    }

    /// Reads the event that `words` start with.
    #[inline]
    pub fn read_one(
        &mut self,
        words: &mut &[u64],
        member: &mut Member,
        listeners: &mut [Listener],
    ) {
        let mut extras = Extras::default();
        let has_values = words[0] as u8 >= words::ID;
        while words[0] as u8 >= words::ID {
            self.read_value(words, &mut extras);
        }
        let &[head, ticks] = take(words, 2) else { unreachable!() };
        if let Some(step) = self.step(head, ticks, &extras, member, listeners) {
            send(listeners, step, member.thread.key, ticks, &self.values);
        }
        if has_values {
            self.values.name = None;
            self.values.payload = None;
            self.values.fields.clear();
        }
    }

    #[inline]
    fn step(
        &mut self,
        head: u64,
        ticks: u64,
        extras: &Extras,
        member: &mut Member,
        listeners: &mut [Listener],
    ) -> Option<Step> {
        let Extras { id, parent, lasted, counted } = *extras;
        let number = head >> 8;
        let token = number as u16;
        let mut site = || self.site((number >> 16) as usize);
        Some(match head as u8 {
            tag @ (words::PUSH | words::PUSH_SAMPLE | words::PUSH_CALLER) => {
                let site = site()?;
                member.tokens.push(token);
                Step::Push(
                    site,
                    match tag {
                        words::PUSH if id == 0 => Role::Call { parent },
                        words::PUSH => Role::Poll(id),
                        words::PUSH_CALLER => Role::Caller,
                        _ => {
                            let (_, known) = member
                                .counted
                                .entry(site.index)
                                .or_insert((site, Untimed::default()));
                            Role::Sample(newly_counted(known, counted))
                        }
                    },
                )
            }
            words::POP => {
                let inner = member.inner(token)?;
                member.tokens.remove(member.tokens.len() - 1 - inner);
                Step::Pop { inner, lasted }
            }
            words::RECORD_PUSHED => Step::Record(Target::Pushed { inner: member.inner(token)? }),
            words::START => Step::Start { site: site()?, id, parent },
            words::CREATE => Step::Create { site: site()?, id, parent },
            words::MARK => Step::Mark(site()?),
            words::COUNTER => Step::Counter(site()?),
            words::END => Step::End(number, Ending::Now),
            words::END_WITH_LAST_POLL => Step::End(number, Ending::WithLastPoll),
            words::RECORD => Step::Record(Target::Id(number)),
            words::LAUNCH => Step::Launch { id: number as u32, expects_work: number >> 32 != 0 },
            words::WORK => {
                let site = site()?;
                let [launch, place, began, nanos, bytes] = self.work;
                self.values.payload = (launch & 1 == 1).then_some(Payload::Unsigned(bytes));
                let [launch, device, stream] = [launch >> 1, place >> 32, place].map(|n| n as u32);
                let step = Step::Work(site, Work { launch, device, stream, nanos });
                send(
                    listeners,
                    step,
                    ThreadKey { number: 0, ..member.thread.key },
                    began,
                    &self.values,
                );
                return None;
            }
            words::THREAD => {
                let name = self.early_names.remove(&number).or(self.values.name.take());
                let name = name.unwrap_or_else(|| format!("thread {}", member.thread.key.number));
                self.name_thread(Some(member), number, name, listeners);
                return None;
            }
            _ => {
                let state = if number == 0 { State::SwitchedOff } else { State::SwitchedOn };
                listeners.iter_mut().for_each(|listener| listener.state(state, ticks));
                return None;
            }
        })
    }

    #[inline]
    fn site(&mut self, index: usize) -> Option<&'static Site> {
        self.sites.get(index).copied().flatten().or_else(|| {
            self.sites.resize(self.sites.len().max(index + 1), None);
            self.sites[index] = Site::with_index(index);
            self.sites[index]
        })
    }

    fn read_value(&mut self, words: &mut &[u64], extras: &mut Extras) {
        let tag = words[0] as u8;
        let mut number = || take(words, 1)[0] >> 8;
        match tag {
            words::ID => extras.id = number(),
            words::PARENT => extras.parent = Some(number()),
            words::LASTED => extras.lasted = number(),
            words::COUNTED => extras.counted = (number(), f64::from_bits(take(words, 1)[0])),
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
    String::from_utf8(bytes).expect("it was a string")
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
