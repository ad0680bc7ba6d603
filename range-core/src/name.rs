//! Turns what `type_name` says of something inside a function into that function's name.
//!
//! ```text
//! app::Model<_>::forward::{{closure}}::Here          app::Model::forward
//! app::io::<impl app::Layer for app::Model>::load    <app::Model as app::Layer>::load
//! app::sort<range_core::Par, f32>::{{closure}}       app::sort<Par, f32>
//! ```
//!
//! The format of `type_name` is not promised, so text that isn't recognised passes through.

use core::fmt::{self, Display, Formatter, Write};

#[derive(Clone, Copy)]
pub enum FunctionName {
    /// From an item declared in the function, which doesn't know the type arguments.
    OfItem(&'static str),
    /// From a closure in the function. Its type arguments show without their modules.
    #[cfg_attr(not(feature = "runtime"), expect(dead_code))]
    OfClosure(&'static str),
}

impl Display for FunctionName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (inside, short) = match *self {
            Self::OfItem(inside) => (inside, false),
            Self::OfClosure(inside) => (inside, true),
        };
        let path = inside.rsplit_once("::").map_or(inside, |(path, _)| path);
        let segments = split(path, "::").filter(|s| !s.starts_with("{{") && *s != "_");
        // An impl's own types say where its functions belong, whichever module it is written in.
        let impls = segments.clone().enumerate().filter(|(_, s)| impl_header(s).is_some());
        let first = impls.last().map_or(0, |(index, _)| index);

        let mut printer = Printer { f, short, depth: 0 };
        for (index, segment) in segments.skip(first).enumerate() {
            printer.f.write_str(if index == 0 { "" } else { "::" })?;
            match impl_header(segment) {
                Some(header) => printer.impl_header(header)?,
                None => printer.ty(segment)?,
            }
        }
        Ok(())
    }
}

/// The segments of a function's name, without type arguments. Those of `<Type as Trait>::f` are
/// those of `Type::f`, and then the number is how many of them belong to the type.
#[cfg(feature = "runtime")]
pub fn path_of(name: &str) -> (usize, impl Iterator<Item = &str>) {
    let qualified = name.strip_prefix('<').and_then(|inside| {
        let close = find_outside_brackets(inside, ">")?;
        let self_type = split(&inside[..close], " as ").next()?;
        let self_type = self_type.trim_start_matches('&').trim_start_matches("mut ");
        Some((split(self_type, "::"), inside[close + 1..].strip_prefix("::")?))
    });
    let (self_type, rest) = qualified.map_or((None, name), |(ty, rest)| (Some(ty), rest));
    let in_type = self_type.clone().map_or(0, Iterator::count);
    let segments = self_type.into_iter().flatten().chain(split(rest, "::"));
    (in_type, segments.map(|segment| first_argument_list(segment).map_or(segment, |parts| parts.0)))
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    short: bool,
    /// How many lists of type arguments are open.
    depth: usize,
}

impl Printer<'_, '_> {
    fn impl_header(&mut self, header: &str) -> fmt::Result {
        let mut parts = split(header, " for ");
        let (Some(implemented), Some(self_type)) = (parts.next(), parts.next()) else {
            return self.ty(header);
        };
        self.f.write_char('<')?;
        self.ty(self_type)?;
        self.f.write_str(" as ")?;
        self.ty(implemented)?;
        self.f.write_char('>')
    }

    fn ty(&mut self, mut rest: &str) -> fmt::Result {
        while let Some((before, arguments, after)) = first_argument_list(rest) {
            self.plain(before)?;
            self.arguments(arguments)?;
            rest = after;
        }
        self.plain(rest)
    }

    /// Drops a list of only parameters. Beside a concrete type they stay, as `_`, to keep
    /// `Pair<_, u8>` apart from `Pair<u8, _>`.
    fn arguments(&mut self, list: &str) -> fmt::Result {
        let arguments = split(list, ", ").filter(|argument| *argument != "'_");
        if arguments.clone().all(is_parameter) {
            return Ok(());
        }
        self.depth += 1;
        for (index, argument) in arguments.enumerate() {
            self.f.write_str(if index == 0 { "<" } else { ", " })?;
            match argument {
                _ if is_parameter(argument) => self.f.write_char('_')?,
                _ if argument.ends_with("{{closure}}") => self.f.write_str("closure")?,
                _ => self.ty(argument)?,
            }
        }
        self.depth -= 1;
        self.f.write_char('>')
    }

    fn plain(&mut self, text: &str) -> fmt::Result {
        for mut piece in text.split_inclusive("::") {
            if self.short
                && self.depth > 0
                && let Some(module) = piece.strip_suffix("::")
            {
                piece = module.trim_end_matches(is_word);
            }
            piece.split("'_ ").try_for_each(|part| self.f.write_str(part))?;
        }
        Ok(())
    }
}

fn impl_header(segment: &str) -> Option<&str> {
    segment.strip_prefix("<impl ")?.strip_suffix('>')
}

fn is_word(char: char) -> bool {
    char.is_alphanumeric() || char == '_'
}

/// A type parameter shows as `_`, and a const parameter by its name. Real types have a path or
/// are primitives.
fn is_parameter(argument: &str) -> bool {
    argument.chars().all(is_word) && argument.starts_with(|c: char| c == '_' || c.is_uppercase())
}

/// Splits `a::B<C>::d` into `a::B`, `C` and `::d`.
fn first_argument_list(text: &str) -> Option<(&str, &str, &str)> {
    let mut opens = text.match_indices('<').map(|(at, _)| at);
    let open = opens.find(|&at| text[..at].ends_with(is_word))?;
    let inside = &text[open + 1..];
    let close = find_outside_brackets(inside, ">")?;
    Some((&text[..open], &inside[..close], &inside[close + 1..]))
}

/// Splits at each `separator` that is outside all brackets.
fn split<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = &'a str> + Clone {
    let mut rest = Some(text);
    core::iter::from_fn(move || {
        let text = rest?;
        let end = find_outside_brackets(text, separator);
        rest = end.map(|end| &text[end + separator.len()..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

fn find_outside_brackets(text: &str, needle: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut at, mut depth) = (0, 0);
    while at < bytes.len() {
        match &bytes[at..] {
            rest if depth == 0 && rest.starts_with(needle.as_bytes()) => return Some(at),
            [b'-', b'>', ..] => at += 1,
            [b'\'', _, b'\'', ..] => at += 2,
            [b'<' | b'(' | b'[', ..] => depth += 1,
            [b'>' | b')' | b']', ..] => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    None
}
