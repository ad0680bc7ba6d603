//! The placeholders in a trace's path.

use super::trace_file::cannot_write;
use crate::os;
use std::path::{Path, PathBuf};
use std::{env, io, process};

/// Fills in `%p`, `%h`, `%e`, `%q{VAR}` and `%%`, except in the folders that exist as they are spelt.
pub fn expand(pattern: &Path) -> io::Result<PathBuf> {
    let mut path = PathBuf::new();
    for part in pattern {
        match part.to_str().filter(|text| text.contains('%') && !path.join(part).is_dir()) {
            Some(text) => {
                path.push(expand_part(text).map_err(|error| cannot_write(pattern, &error))?)
            }
            None => path.push(part),
        }
    }
    Ok(path)
}

fn expand_part(mut rest: &str) -> io::Result<String> {
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once('%') {
        let (value, length) = match after.as_bytes() {
            [b'p', ..] => (process::id().to_string(), 1),
            [b'h', ..] => (os::host_name(), 1),
            [b'e', ..] => (os::program_name(), 1),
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
