//! The text that marks add. None of it has a line break.

use super::tails::TailCall;
use crate::runtime::RUNTIME;
use std::ops::Range;

const GUARD: &str = "__ranges_guard";

/// Replaces some bytes of a file. Most edits only insert.
#[derive(Clone)]
pub struct Edit {
    pub bytes: Range<usize>,
    pub text: String,
    /// Orders the insertions at one place, so that what is put around two expressions nests.
    pub rank: (bool, isize),
}

impl Edit {
    pub fn replace(bytes: Range<usize>, text: String) -> Self {
        Self { bytes, text, rank: (true, isize::MIN) }
    }

    pub fn insert(at: usize, text: String) -> Self {
        Self::replace(at..at, text)
    }

    /// At one place, closings come first, and the innermost first of those. Then come the openings,
    /// the outermost first. Of two pairs around the same bytes, the one with the higher `layer` is outside.
    fn around(bytes: Range<usize>, layer: isize, open: String, close: &str) -> [Self; 2] {
        let size = bytes.len() as isize * 4 + layer;
        [
            Self { rank: (true, -size), ..Self::insert(bytes.start, open) },
            Self { rank: (false, size), ..Self::insert(bytes.end, close.into()) },
        ]
    }
}

/// The body of a closure.
pub enum Body {
    /// Statements may be inserted at this byte.
    Block(usize),
    Expression(Range<usize>),
}

impl Body {
    fn starting_with(self, statement: &str) -> Vec<Edit> {
        match self {
            Self::Block(start) => vec![Edit::insert(start, statement.into())],
            Self::Expression(bytes) => {
                Edit::around(bytes, 2, format!("{{ {statement}"), " }").into()
            }
        }
    }
}

/// Which of the runtime's guards a mark has.
#[derive(Clone, Copy)]
pub enum Style {
    Plain,
    /// The fast path is inlined. That pays only in optimised code that is being recorded.
    Inline,
    /// The range can be ended before a [`tail_call`].
    BeforeTailCall,
}

impl Style {
    fn text(self, line: usize, suffix: &str) -> String {
        let method = match self {
            Self::Plain => "enter",
            Self::Inline => "enter_inline",
            Self::BeforeTailCall => "enter_before_tail_call",
        };
        format!("let {GUARD} = ::{RUNTIME}::mark!({method}, {line}, {suffix:?}); ")
    }

    /// The mark of a function whose statements begin at this byte.
    pub fn statement(self, start: usize, line: usize, suffix: &str) -> Edit {
        Edit::insert(start, self.text(line, suffix))
    }

    pub fn closure(self, body: Body, line: usize, suffix: &str) -> Vec<Edit> {
        body.starting_with(&self.text(line, suffix))
    }
}

pub fn attribute(offset: usize, is_per_poll: bool) -> Edit {
    let mode = if is_per_poll { ", per_poll" } else { "" };
    Edit::insert(offset, format!("#[::{RUNTIME}::nvtx_range(crate = ::{RUNTIME}{mode})] "))
}

/// The mark of an async block.
pub fn future(bytes: Range<usize>, line: usize, suffix: &str) -> [Edit; 2] {
    Edit::around(
        bytes,
        0,
        format!("::{RUNTIME}::Marked::new(::{RUNTIME}::mark!(site, {line}, {suffix:?}), "),
        ")",
    )
}

/// The range around an expression that hands work to other threads. `number` tells it from the
/// others of its function, whose statements begin at `start`.
///
/// The expression becomes an argument, and not the value of a block, so that its temporaries live as
/// long as they did.
pub fn parallel(
    bytes: Range<usize>,
    start: usize,
    number: usize,
    line: usize,
    suffix: &str,
) -> [Edit; 3] {
    let name = format!("__PARALLEL_{number}");
    let declaration = format!(
        "::{RUNTIME}::declare_mark!({name}, __Parallel{number}: Parallel = {line}, {suffix:?}); "
    );
    let [open, close] = Edit::around(bytes, 0, format!("{name}.enter().end_after("), ")");
    [Edit::insert(start, declaration), open, close]
}

/// The mark of a closure inside the [`parallel`] expression with this number.
pub fn worker(body: Body, number: usize, line: usize, suffix: &str) -> Vec<Edit> {
    let declaration =
        format!("::{RUNTIME}::declare_mark!(__WORKER, __Here: Worker = {line}, {suffix:?})");
    body.starting_with(&format!(
        "let {GUARD} = {{ {declaration}; __WORKER.enter(&__PARALLEL_{number}) }}; "
    ))
}

/// Makes the function end its range before this call, once many such calls are open on the thread.
/// The call can then be a jump, as it is with no marks.
///
/// The original call stays the value of a block, so its temporaries and the function's variables are
/// dropped in the order that they were.
pub fn tail_call(call: &TailCall) -> [Edit; 2] {
    let (calls, copy) = (format!("::{RUNTIME}::TailCall"), &call.text);
    let last =
        if call.is_statement { format!("{copy}; return") } else { format!("return {{ {copy} }}") };
    let deep = format!("if {calls}::is_one_too_many() {{ {GUARD}.end(); {last} }}");
    Edit::around(
        call.bytes.clone(),
        1,
        format!("{{ {deep} let __ranges_call = {calls}::open(); "),
        " }",
    )
}
