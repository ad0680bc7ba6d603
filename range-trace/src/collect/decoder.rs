//! Turns the probe's [words] back into events.

use super::listener::Listener;
use super::member::{Member, Open};
use crate::event::{
    Ending, Id, Role, Sink, State, Step, Target, ThreadKey, Values, Work, set_field,
};
use crate::site::{Site, intern};
use crate::value::Value;
use range_backend::Payload;
use range_probe::words::{self, BOOL, FLOAT, SIGNED, TEXT, UNSIGNED, UNSIGNED_LIST};
use std::collections::BTreeMap;

/// What comes before an event's head, beside its values.
#[derive(Default)]
struct Extras {
    id: Id,
    parent: Option<Id>,
    /// The path of the counted call that the event is inside, or zero.
    caller: u32,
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
        member.take_samples(ticks, listeners);
        let callers = if extras.caller == 0 {
            0
        } else {
            member.open_callers(extras.caller, ticks, listeners)
        };
        let step = self.step(head, ticks, &extras, member, listeners);
        step.inspect(|&step| member.send(step, ticks, &self.values, listeners));
        if let Some(Step::Push(..)) = step {
            let id = if head as u8 == words::PUSH { head >> 8 } else { 0 };
            member.open.push(Open { id, node: words::node_of(id), callers });
        } else {
            member.close(callers, 0, ticks, listeners);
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
        let Extras { id, parent, counted, .. } = *extras;
        let number = head >> 8;
        let mut site = || self.site(number as usize);
        Some(match head as u8 {
            words::PUSH => {
                let node = member.cursor.memory().node(words::node_of(number))?;
                // The open ranges are all its callers, unless the thread has counted calls.
                let is_stray = node.is_stray() && member.cursor.counted().next().is_some();
                let role = match (id, parent) {
                    (0, None) if is_stray => Role::Stray,
                    (0, _) => Role::Call { parent },
                    _ => Role::Poll(id),
                };
                Step::Push(self.site(node.site() as usize)?, role)
            }
            words::PUSH_OWN => Step::Push(site()?, Role::PLAIN),
            words::POP => {
                member.pop(number, ticks, listeners);
                return None;
            }
            words::COUNTED => {
                member.add_count((number as u32, counted), ticks, listeners);
                return None;
            }
            words::RECORD_PUSHED => Step::Record(Target::Pushed { inner: member.inner(number)? }),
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
                let thread = ThreadKey { number: 0, ..member.thread.key };
                listeners.iter_mut().for_each(|one| one.event(step, thread, began, &self.values));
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
            words::CALLER => extras.caller = number() as u32,
            words::CALLS => extras.counted = (number(), f64::from_bits(take(words, 1)[0])),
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
