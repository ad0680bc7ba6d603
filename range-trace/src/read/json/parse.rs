//! Hands over the events of a JSON file one at a time, whether it is an array or an object.

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json_lenient::value::RawValue;
use std::fmt;
use std::io::{self, Read};

pub enum Piece<'a> {
    Event(&'a RawValue),
    /// A key beside `traceEvents`, with its value.
    Other(String, &'a RawValue),
}

/// A file that stops before its last bracket is an `UnexpectedEof`.
pub fn for_each(bytes: impl Read, each: &mut dyn FnMut(Piece<'_>)) -> io::Result<()> {
    let mut deserializer = serde_json_lenient::Deserializer::from_reader(bytes);
    deserializer.set_ignore_trailing_commas(true);
    Ok(Events(each).deserialize(&mut deserializer).and_then(|()| deserializer.end())?)
}

struct Events<'a>(&'a mut dyn FnMut(Piece<'_>));

impl<'de> DeserializeSeed<'de> for Events<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Events<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of trace events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element::<Box<RawValue>>()? {
            self.0(Piece::Event(&event));
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let mut has_events = false;
        while let Some(key) = object.next_key::<String>()? {
            if key == "traceEvents" {
                object.next_value_seed(Events(self.0))?;
                has_events = true;
            } else {
                self.0(Piece::Other(key, &object.next_value::<Box<RawValue>>()?));
            }
        }
        if has_events { Ok(()) } else { Err(de::Error::missing_field("traceEvents")) }
    }
}
