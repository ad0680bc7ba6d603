//! Turns [words](super::words) back into events.

use super::listener::Listener;
use super::words::{
    BOOL, END, FIELD, FLOAT, ID, MARK, NAME, POP, PUSH, RECORD, SIGNED, START, TEXT, THREAD,
    UNSIGNED, UNSIGNED_LIST, head,
};
use crate::event::{Leaf, NO_VALUES, Site, Step, Values, set_field};
use crate::value::Value;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Decoder {
    /// By their index.
    sites: Vec<Option<&'static Site>>,
    field_names: FxHashSet<&'static str>,
}

impl Decoder {
    pub fn add_site(&mut self, site: &'static Site) {
        self.sites.resize(self.sites.len().max(site.index + 1), None);
        self.sites[site.index] = Some(site);
    }

    pub fn read(&mut self, mut words: &[u64], listener: &mut Listener) {
        let (mut thread, mut id, mut values, mut has_values) = (0, 0, Values::default(), false);
        while let [first, rest @ ..] = words {
            let (tag, number) = (*first as u8, first >> 8);
            let site = || self.site(number);
            // The calls for plain ranges are apart, so that each is inlined with its own step.
            match tag {
                PUSH if !has_values && rest.get(1) == Some(&head(POP, 0)) => {
                    words = self.read_leaves(words, thread, listener);
                    continue;
                }
                PUSH if !has_values => {
                    listener.event(Step::Push(site(), 0), thread, rest[0], &NO_VALUES)
                }
                POP => listener.event(Step::Pop, thread, rest[0], &NO_VALUES),
                ..THREAD => {
                    let step = match tag {
                        PUSH => Step::Push(site(), id),
                        START => Step::Start(site(), id),
                        END => Step::End(number),
                        RECORD => Step::Record(number),
                        MARK => Step::Mark(site()),
                        _ => Step::Sample(site()),
                    };
                    listener.event(step, thread, rest[0], &values);
                    (id, values.name, values.payload, has_values) = (0, None, None, false);
                    values.fields.clear();
                }
                THREAD => {
                    (thread, words) = (number, rest);
                    continue;
                }
                _ => {
                    let mut unread = words;
                    self.read_one_value(&mut unread, &mut id, &mut values);
                    (words, has_values) = (unread, true);
                    continue;
                }
            }
            words = &rest[1..];
        }
    }

    #[inline]
    fn site(&self, index: u64) -> &'static Site {
        self.sites[index as usize].expect("a site comes before its events")
    }

    /// Reads the [leaves](Leaf) that `words` start with, and gives the words after them.
    #[inline]
    fn read_leaves<'a>(&self, words: &'a [u64], thread: u64, listener: &mut Listener) -> &'a [u64] {
        let is_leaf = |[push, _, pop, _]: &&[u64; 4]| *push as u8 == PUSH && *pop == head(POP, 0);
        let all = words.as_chunks().0;
        let leaves = &all[..all.iter().take_while(is_leaf).count()];
        let leaf =
            |&[push, began, _, ended]: &[u64; 4]| Leaf { site: self.site(push >> 8), began, ended };
        listener.leaves(thread, leaves.iter().map(leaf));
        &words[4 * leaves.len()..]
    }

    fn read_one_value(&mut self, words: &mut &[u64], id: &mut u64, values: &mut Values) {
        match words[0] as u8 {
            ID => *id = take(words, 1)[0] >> 8,
            NAME => values.name = Some(read_text(words)),
            FIELD => {
                let name = read_text(words);
                let name = self.field_names.get(&*name).copied().unwrap_or_else(|| name.leak());
                self.field_names.insert(name);
                set_field(&mut values.fields, name, read_value(words));
            }
            _ => values.payload = read_value(words).to_payload(),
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
