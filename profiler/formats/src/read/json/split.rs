//! Cuts a JSON file into its events, whether it is an array or an object.
//!
//! It follows only brackets and quotes, and changes nothing. Each event is then parsed alone, as
//! Perfetto does it. So an event that is no valid JSON spoils no other, and a file need not fit in
//! memory.

use crate::read::faults::{at_line, invalid};
use std::io::{self, BufRead, ErrorKind};

pub enum Piece<'a> {
    /// An event, and the line that it begins on.
    Event(&'a str, u64),
    /// A key beside `traceEvents`, with its value.
    Other(&'a str, &'a str),
}

type Each<'a> = dyn FnMut(Piece<'_>) -> io::Result<()> + 'a;

/// A file that stops before its last bracket is an `UnexpectedEof`.
pub fn for_each(utf8: impl BufRead, each: &mut Each<'_>) -> io::Result<()> {
    let mut splitter = Splitter { bytes: utf8, value: Vec::new(), line: 1 };
    if splitter.take(b"{")? { splitter.object(each) } else { splitter.events(each) }?;
    match splitter.read_until(|byte| !byte.is_ascii_whitespace()) {
        Ok(_) => Err(splitter.invalid("there is more after its last bracket")),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(()),
        Err(error) => Err(error),
    }
}

fn is_separator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b",:".contains(&byte)
}

struct Splitter<R> {
    bytes: R,
    value: Vec<u8>,
    /// The line of the next byte.
    line: u64,
}

impl<R: BufRead> Splitter<R> {
    fn object(&mut self, each: &mut Each<'_>) -> io::Result<()> {
        let mut result = Err(invalid("it has no \"traceEvents\""));
        while let Some(key) = self.next_value()?.map(|(key, _)| key.trim_matches('"').to_owned()) {
            if key == "traceEvents" {
                result = Ok(self.events(each)?);
            } else if let Some((value, _)) = self.next_value()? {
                each(Piece::Other(&key, value))?;
            }
        }
        result
    }

    fn events(&mut self, each: &mut Each<'_>) -> io::Result<()> {
        if !self.take(b"[")? {
            return Err(self.invalid("its events are not an array"));
        }
        while let Some((event, line)) = self.next_value()? {
            each(Piece::Event(event, line))?;
        }
        Ok(())
    }

    fn invalid(&self, fault: &str) -> io::Error {
        invalid(at_line(fault, self.line))
    }

    /// Gives a value and its first line, or `None` at the end of the array or the object.
    fn next_value(&mut self) -> io::Result<Option<(&str, u64)>> {
        if self.take(b"]}")? {
            return Ok(None);
        }
        let line = self.line;
        let mut depth = 0_usize;
        let mut is_in_string = false;
        let mut is_escaped = false;
        let mut has_closed = false;
        self.read_until(|byte| {
            let is_outside = depth == 0 && !is_in_string;
            if is_outside && (has_closed || is_separator(byte) || b"]}".contains(&byte)) {
                return true;
            }
            match byte {
                _ if is_in_string => is_in_string = is_escaped || byte != b'"',
                b'"' => is_in_string = true,
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth -= 1,
                _ => {}
            }
            is_escaped = !is_escaped && byte == b'\\';
            has_closed = b"]}".contains(&byte);
            false
        })?;
        str::from_utf8(&self.value).map(|text| Some((text, line))).map_err(io::Error::other)
    }

    /// Goes to the next token, and consumes it if it is one of these.
    fn take(&mut self, brackets: &[u8]) -> io::Result<bool> {
        let next = self.read_until(|byte| !is_separator(byte));
        self.value.clear();
        let is_taken = brackets.contains(&next?);
        self.bytes.consume(is_taken.into());
        Ok(is_taken)
    }

    /// Adds bytes to `value` up to the first for which `is_end` holds, and gives that byte without
    /// consuming it.
    fn read_until(&mut self, mut is_end: impl FnMut(u8) -> bool) -> io::Result<u8> {
        loop {
            let buffer = self.bytes.fill_buf()?;
            let len = buffer.iter().position(|&byte| is_end(byte)).unwrap_or(buffer.len());
            let end = buffer.get(len).copied();
            self.value.extend_from_slice(&buffer[..len]);
            self.line += buffer[..len].iter().filter(|&&byte| byte == b'\n').count() as u64;
            self.bytes.consume(len);
            match end {
                Some(end) => return Ok(end),
                None if len == 0 => return Err(ErrorKind::UnexpectedEof.into()),
                None => {}
            }
        }
    }
}
