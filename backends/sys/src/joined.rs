//! Joins a name and its values into one string, for a tool that accepts only text.
//!
//! ```
//! use range_backend::{Value, Values};
//!
//! let last = Some(("rows", Value::Unsigned(3)));
//! let text = range_sys::joined::Joined { name: "load", call: &Values::new(), fields: None, last };
//! assert_eq!(text.to_string(), "load (rows=3)");
//! ```

use core::fmt::{self, Display};
use range_backend::{Fields, Value, Values};

/// Displays as `name (rows=3, path="a")`, or as the name alone if there are no values.
pub struct Joined<'a> {
    /// The site's name, which is shown unless `call` has a formatted name.
    pub name: &'a str,
    /// The call whose name and args are shown.
    pub call: &'a Values<'a>,
    /// The fields to show after the args.
    pub fields: Option<Fields<'a>>,
    /// One more value, after the fields.
    pub last: Option<(&'static str, Value<'a>)>,
}

impl Display for Joined<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.call.name().unwrap_or(self.name))?;
        let mut has_values = false;
        let mut add = |name: &str, value: &dyn Display| {
            let before = if has_values { ", " } else { " (" };
            has_values = true;
            write!(f, "{before}{name}={value}")
        };
        for (name, text) in self.call.args() {
            add(name, &text)?;
        }
        for (name, value) in self.fields.clone().into_iter().flatten().chain(self.last) {
            add(name, &value)?;
        }
        f.write_str(if has_values { ")" } else { "" })
    }
}
