//! The placeholders in a trace's path.

use std::path::{Path, PathBuf};
use std::{env, io, process};

/// Fills in the placeholders of a trace's path, except in the folders that exist as they are spelt.
/// `%p` is the id of this process, `%h` is `host`, `%e` is `program`, `%q{NAME}` is a variable, and
/// `%%` is a percent sign.
///
/// ```
/// let path = range_formats::expand_path("%e-%h-100%%.json".as_ref(), "node7", "app").unwrap();
/// assert_eq!(path.to_str(), Some("app-node7-100%.json"));
/// ```
///
/// # Errors
///
/// If a `%q{` has no end, or names a variable that is not set.
pub fn expand_path(pattern: &Path, host: &str, program: &str) -> io::Result<PathBuf> {
    let mut path = PathBuf::new();
    for part in pattern {
        match part.to_str().filter(|text| text.contains('%') && !path.join(part).is_dir()) {
            Some(text) => path.push(expand_part(text, host, program)?),
            None => path.push(part),
        }
    }
    Ok(path)
}

fn expand_part(mut rest: &str, host: &str, program: &str) -> io::Result<String> {
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once('%') {
        let (value, length) = match after.as_bytes() {
            [b'p', ..] => (process::id().to_string(), 1),
            [b'h', ..] => (host.into(), 1),
            [b'e', ..] => (program.into(), 1),
            [b'%', ..] => ("%".into(), 1),
            [b'q', b'{', ..] => {
                let invalid = |cause| io::Error::new(io::ErrorKind::InvalidInput, cause);
                let end = after.find('}').ok_or_else(|| invalid("%q{ has no closing }".into()))?;
                let name = after[2..end].trim();
                let value = env::var(name).map_err(|error| invalid(format!("{name}: {error}")))?;
                (value.trim().into(), end + 1)
            }
            _ => ("%".into(), 0),
        };
        text.extend([before, &value]);
        rest = &after[length..];
    }
    Ok(text + rest)
}
