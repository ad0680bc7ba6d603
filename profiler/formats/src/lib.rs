//! Turns events into trace files and back. docs/formats.md describes the two formats, which are
//! Chrome's JSON and Perfetto's protobuf.
//!
//! A [`Writer`] is a sink for the events of range-report. With the feature `read`, a `Reader` sends
//! such events to any sink. It also reads other tools' JSON, and the files of earlier releases.
//!
//! Both formats are made for timeline viewers, and have these in common:
//!
//! | Term | Meaning |
//! |---|---|
//! | Slice | A range as a viewer shows it. The slices of one track have to nest. |
//! | Args | The named values of an event: its domain, category, payload, fields and tags |
//! | Tag | An arg that tells our reader how to take the event, such as the id of its parent |
//! | Note | An event that only our reader uses, and that no viewer shows |
//!
//! ```
//! use range_formats::{Format, Writer};
//! use range_report::event::{Event, EventKind, Process, Sink, Site, ThreadKey};
//!
//! let format = Format::of_path("trace.json".as_ref());
//! let mut writer = Writer::new(Vec::new(), format, None);
//! for kind in [EventKind::Process(&Process::default()), EventKind::Mark(Site::named("hello"))] {
//!     writer.event(&Event::new(kind, ThreadKey::default(), 0));
//! }
//! let text = String::from_utf8([writer.finish()?, format.ending()].concat()).unwrap();
//! assert!(text.contains(r#""name":"hello""#) && text.ends_with("]\n"));
//! # Ok::<(), std::io::Error>(())
//! ```

#![forbid(unsafe_code)]
// The modules that the reader and the writer share have a few items for the reader alone.
#![cfg_attr(not(feature = "read"), allow(dead_code))]

mod about;
mod args;
mod format;
mod json_text;
mod location;
mod message;
mod path;
mod peek;
mod proto;
#[cfg(feature = "read")]
mod read;
mod states;
mod write;

pub use about::REVISION;
pub use args::JsonValue;
pub use format::Format;
pub use path::expand_path;
pub use peek::{Recorded, is_finished};
#[cfg(feature = "read")]
pub use read::{Completeness, Contents, Header, Outcome, Reader};
pub use write::{Clear, Keep, Size, Writer};
