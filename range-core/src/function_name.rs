//! Derives a function's name from the `type_name` of a type or closure that is declared inside it.
//!
//! ```text
//! app::Model<_>::forward::{{closure}}::Here          app::Model::forward
//! app::io::<impl app::Layer for app::Model>::load    <app::Model as app::Layer>::load
//! app::__orig_resize::Here, written as `resize`        app::resize
//! app::sort<range_core::Par, f32>::{{closure}}       app::sort<Par, f32>
//! ```
//!
//! The format of `type_name` is not guaranteed, so text that isn't recognised is printed unchanged.

use core::fmt::{self, Display, Formatter, Write};
use range_backend::Metadata;

/// Displays as the name of a function.
#[derive(Clone, Copy)]
pub struct FunctionName {
    /// The `type_name` of a type or closure inside the function.
    inside: &'static str,
    /// Whether `inside` names a closure. A closure's name includes the function's type arguments,
    /// which are then printed without their module paths.
    is_closure: bool,
    /// The site in the function. Its name is the function's name as written in the source, or is
    /// empty if no other macro can have renamed the function.
    site: &'static Metadata,
}

impl FunctionName {
    /// The name of the function around `site`.
    pub fn of(site: &'static Metadata, inside: &'static str) -> Self {
        Self { inside, is_closure: false, site }
    }

    /// The name of one instantiation of the function around `site`, with its type arguments.
    #[cfg(feature = "runtime")]
    pub fn of_closure(site: &'static Metadata, inside: &'static str) -> Self {
        Self { inside, is_closure: true, site }
    }
}

impl Display for FunctionName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let path = self.inside.rsplit_once("::").map_or(self.inside, |(path, _)| path);
        let segments = split(path, "::").filter(|s| !s.starts_with("{{") && *s != "_");
        let mut printer = Printer { f, short: self.is_closure, depth: 0 };
        let written = self.site.name();
        if written.is_empty() {
            return printer.path(segments);
        }

        // A macro may have renamed the function, or moved its body into helpers inside it.
        let module = self.site.module();
        let in_module = if path.starts_with(module) { split(module, "::").count() } else { 0 };
        let is_function =
            |segment: &str| !segment.starts_with(|c: char| c == '<' || c.is_uppercase());
        let nexts = segments.clone().skip(1).chain([""]);
        let mut pairs = segments.clone().zip(nexts).enumerate().skip(in_module);
        let own = pairs.find(|(_, (segment, next))| {
            without_arguments(segment) == written && is_function(next)
        });
        if own.is_none()
            && let Some(parents) = around_helper_type(path, module, written)
        {
            return printer.path(parents.chain([written]));
        }
        let parents = segments
            .clone()
            .take(own.map_or(segments.clone().count().saturating_sub(1), |(at, _)| at));
        let parents = parents
            .enumerate()
            .filter(|(at, segment)| *at < in_module || !segment.starts_with("__"));
        printer.path(parents.map(|(_, segment)| segment).chain([written]))?;
        segments
            .last()
            .and_then(first_argument_list)
            .map_or(Ok(()), |(_, list, _)| printer.arguments(list))
    }
}

/// Handles a function `written` whose body another macro has moved into a method of a helper type
/// or trait. Such a helper is declared inside the function, or in a `const _` beside it.
///
/// If `path` is such a method, this returns the path segments that come before the function's name.
fn around_helper_type<'a>(
    path: &'a str,
    module: &str,
    written: &str,
) -> Option<impl Iterator<Item = &'a str> + Clone> {
    let qualified = path.strip_prefix('<')?;
    let qualified = &qualified[..find_outside_brackets(qualified, ">")?];
    let in_module = split(module, "::").count();
    split(qualified, " as ").filter(|helper| helper.starts_with(module)).find_map(|helper| {
        let mut inside = split(helper, "::").skip(in_module);
        let at = inside.position(|segment| segment == written || segment == "_")?;
        Some(split(helper, "::").take(in_module + at))
    })
}

fn without_arguments(segment: &str) -> &str {
    first_argument_list(segment).map_or(segment, |parts| parts.0)
}

/// Splits a function's name into its path segments, without type arguments.
///
/// `<Type as Trait>::f` is treated as `Type::f`. For such a name, the returned number says how many
/// of the segments belong to `Type`. Otherwise it is zero.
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
    (in_type, segments.map(without_arguments))
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    /// Whether type arguments are printed without their module paths.
    short: bool,
    /// How many lists of type arguments are open.
    depth: usize,
}

impl Printer<'_, '_> {
    fn path<'a>(&mut self, segments: impl Iterator<Item = &'a str> + Clone) -> fmt::Result {
        // The name starts at the last `<impl ..>` segment. The impl's types identify its functions,
        // so the module that the impl is written in is left out.
        let impls = segments.clone().enumerate().filter(|(_, s)| impl_header(s).is_some());
        let first = impls.last().map_or(0, |(index, _)| index);
        for (index, segment) in segments.skip(first).enumerate() {
            self.f.write_str(if index == 0 { "" } else { "::" })?;
            match impl_header(segment) {
                Some(header) => self.impl_header(header)?,
                None => self.ty(segment)?,
            }
        }
        Ok(())
    }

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

    /// Prints a list of type arguments, unless all of them are generic parameters. Beside a
    /// concrete type, a parameter is printed as `_`, to keep `Pair<_, u8>` apart from
    /// `Pair<u8, _>`.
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

#[inline(never)]
fn impl_header(segment: &str) -> Option<&str> {
    segment.strip_prefix("<impl ")?.strip_suffix('>')
}

#[inline(never)]
fn is_word(char: char) -> bool {
    char.is_alphanumeric() || char == '_'
}

/// Whether `argument` is a generic parameter. `type_name` shows a type parameter as `_`, and a
/// const parameter by its name, whereas a concrete type has a path or is a primitive.
#[inline(never)]
fn is_parameter(argument: &str) -> bool {
    argument.chars().all(is_word) && argument.starts_with(|c: char| c == '_' || c.is_uppercase())
}

/// Splits `a::B<C>::d` into `a::B`, `C` and `::d`.
#[inline(never)]
fn first_argument_list(text: &str) -> Option<(&str, &str, &str)> {
    let mut opens = text.match_indices('<').map(|(at, _)| at);
    let open = opens.find(|&at| text[..at].ends_with(is_word))?;
    let inside = &text[open + 1..];
    let close = find_outside_brackets(inside, ">")?;
    Some((&text[..open], &inside[..close], &inside[close + 1..]))
}

/// Splits at each `separator` that is outside all brackets.
fn split<'a>(text: &'a str, separator: &'a str) -> Split<'a> {
    Split { rest: Some(text), separator }
}

#[derive(Clone)]
struct Split<'a> {
    rest: Option<&'a str>,
    separator: &'a str,
}

impl<'a> Iterator for Split<'a> {
    type Item = &'a str;

    // A name is computed once for each site, so this file is optimised for code size, not speed.
    #[inline(never)]
    fn next(&mut self) -> Option<&'a str> {
        let text = self.rest?;
        let end = find_outside_brackets(text, self.separator);
        self.rest = end.map(|end| &text[end + self.separator.len()..]);
        Some(&text[..end.unwrap_or(text.len())])
    }
}

#[inline(never)]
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
