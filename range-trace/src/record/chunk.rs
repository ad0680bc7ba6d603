//! A batch of one thread's events, in buffers that grow only for one event with very long text.

use range_core::Payload;
use range_core::backend::{Metadata, Values};
use std::time::Instant;

const WORDS: usize = 2048;
const TEXT: usize = 16 * 1024;

/// More than any one event needs, as range-core allows 32 args.
const EVENT_WORDS: usize = 40;

#[derive(Clone, Copy)]
pub enum Step {
    Push(&'static Metadata),
    Pop,
    Start(&'static Metadata),
    End,
    Mark(&'static Metadata),
}

/// An event is any number of details, and then a step. `Name` and `Arg` hold a byte length. Their
/// text is stored in `Chunk::text`, in the same order.
#[derive(Clone, Copy)]
enum Word {
    Id(u64),
    Name(usize),
    Arg(&'static str, usize),
    Payload(Payload),
    Step(Step, Instant),
}

/// What belongs to one call.
#[derive(Default)]
pub struct Details<'a> {
    /// That of a start/end range.
    pub id: u64,
    pub name: Option<&'a str>,
    pub args: Vec<(&'static str, &'a str)>,
    pub payload: Option<Payload>,
}

/// The default one has no room at all.
#[derive(Default)]
pub struct Chunk {
    words: Vec<Word>,
    text: String,
}

impl Chunk {
    pub fn new() -> Self {
        Self { words: Vec::with_capacity(WORDS), text: String::with_capacity(TEXT) }
    }

    /// Takes the page faults now, and not in the middle of someone's range.
    pub fn touch(&mut self) {
        self.words.resize(WORDS, Word::Id(1));
        std::hint::black_box(&mut self.words).clear();
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn has_room(&self, text_len: usize) -> bool {
        self.words.len() + EVENT_WORDS <= self.words.capacity()
            && self.text.len() + text_len <= TEXT
    }

    /// Adds a step that has no details and happens now, if it fits.
    #[inline(always)]
    pub fn try_step(&mut self, step: Step) -> Option<()> {
        let now = Instant::now();
        (self.words.len() != self.words.capacity()).then(|| self.step(step, now))
    }

    pub fn id(&mut self, id: u64) {
        self.words.push(Word::Id(id));
    }

    pub fn details(&mut self, values: &Values<'_>) {
        self.text.reserve_exact(values.text_len());
        if let Some(name) = values.name() {
            self.words.push(Word::Name(name.len()));
            self.text.push_str(name);
        }
        for (name, value) in values.args() {
            self.words.push(Word::Arg(name, value.len()));
            self.text.push_str(value);
        }
        self.words.extend(values.payload().map(Word::Payload));
    }

    #[inline]
    pub fn step(&mut self, step: Step, at: Instant) {
        self.words.push(Word::Step(step, at));
    }

    /// Hands out each event, and leaves the chunk empty.
    pub fn drain(&mut self, mut event: impl FnMut(Step, Instant, &Details<'_>)) {
        let (mut details, mut rest) = (Details::default(), self.text.as_str());
        let mut text = |len| {
            let text;
            (text, rest) = rest.split_at(len);
            text
        };
        for word in self.words.drain(..) {
            match word {
                Word::Id(id) => details.id = id,
                Word::Name(len) => details.name = Some(text(len)),
                Word::Arg(name, len) => details.args.push((name, text(len))),
                Word::Payload(payload) => details.payload = Some(payload),
                Word::Step(step, at) => {
                    event(step, at, &details);
                    details.args.clear();
                    (details.name, details.payload) = (None, None);
                }
            }
        }
        self.text.clear();
        self.text.shrink_to(TEXT);
    }
}
