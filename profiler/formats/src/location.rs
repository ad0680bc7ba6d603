//! How both formats store the location of some code.

use crate::args::Tag;
use range_report::event::{Location, Owner, Value, intern};

/// The kind of an owner, and its name if it has one.
fn parts(owner: Owner) -> (&'static str, Option<&'static str>) {
    match owner {
        Owner::Program => ("program", None),
        Owner::Package(name) => ("package", Some(name)),
        Owner::Std => ("std", None),
        Owner::Library(name) => ("library", Some(name)),
        Owner::Profiler => ("profiler", None),
        Owner::Unknown => ("unknown", None),
    }
}

pub fn to_tags(Location { function, source, owner }: Location) -> Vec<(Tag, Value)> {
    let (kind, name) = parts(owner);
    let texts = [
        (Tag::Function, Some(function)),
        (Tag::Owner, Some(kind)),
        (Tag::OwnerName, name),
        (Tag::File, source.map(|(file, _)| file)),
    ];
    let texts = texts.into_iter().filter_map(|(tag, text)| Some((tag, Value::Text(text?.into()))));
    texts.chain(source.map(|(_, line)| (Tag::Line, Value::Unsigned(line.into())))).collect()
}

/// The reverse of [`to_tags`]. `get` gives the value of a tag.
pub fn from_tags<'a>(get: impl Fn(Tag) -> Option<&'a Value>) -> Option<Location> {
    let text = |tag| if let Value::Text(text) = get(tag)? { Some(intern(text)) } else { None };
    let line = if let Some(Value::Unsigned(line)) = get(Tag::Line) { *line as u32 } else { 0 };
    let name = text(Tag::OwnerName).unwrap_or_default();
    let owners =
        [Owner::Program, Owner::Package(name), Owner::Std, Owner::Library(name), Owner::Profiler];
    let owner = owners.into_iter().find(|&owner| Some(parts(owner).0) == text(Tag::Owner));
    Some(Location {
        function: text(Tag::Function)?,
        source: text(Tag::File).map(|file| (file, line)),
        owner: owner.unwrap_or(Owner::Unknown),
    })
}
