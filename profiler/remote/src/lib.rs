//! Lets a command, the *asker*, get the events of a running program. It works on Linux only.
//!
//! The process that has the collector *listens* on a socket whose name has its process id. The name
//! is abstract, so it is in no folder, and is gone with the process. Each side checks that the other
//! is the same user.
//!
//! The asker sends one line, with its release and its [`Request`]. The answer is the line `ok` and
//! then a trace, or else a line with the cause of a refusal. The asker ends a live trace by closing
//! its side of the socket, and so does its death.
//!
//! ```
//! use range_remote::{Feed, Program, Request, ask, listen};
//! use std::io::{Read, Write};
//!
//! struct Example;
//!
//! impl Program for Example {
//!     fn watch(&self, mut feed: Feed) -> Result<impl Sized, String> {
//!         feed.write_all(b"events").map(|()| feed).map_err(|error| error.to_string())
//!     }
//!
//!     fn newest(&self) -> Option<Vec<u8>> {
//!         None
//!     }
//! }
//!
//! listen(Example)?;
//! let (mut answer, mut events) = (ask(std::process::id(), Request::Watch)?, String::new());
//! answer.stopper()?();
//! answer.read_to_string(&mut events)?;
//! assert_eq!(events, "events");
//! assert!(ask(std::process::id(), Request::Newest).is_err());
//! # Ok::<(), std::io::Error>(())
//! ```

mod feed;
mod protocol;
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod socket;

pub use feed::Feed;
pub use protocol::{Program, Request};
pub use socket::{Answer, ask, listen};
