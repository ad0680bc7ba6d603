//! Values as JSON.
//!
//! serde_json would do, but it has `impl PartialEq<Value> for u8` and the like. Those break type
//! inference for `assert_eq!(bytes, [])` in any crate that has serde_json among its dependencies,
//! at any depth. So a profiled program must not get it from us.

use serde::Serialize;

pub fn append(value: &impl Serialize, text: &mut Vec<u8>) {
    let start = text.len();
    let mut room = 256;
    loop {
        text.resize(start + room, 0);
        match serde_json_core::to_slice(value, &mut text[start..]) {
            Ok(length) => return text.truncate(start + length),
            Err(_full) => room *= 4,
        }
    }
}

pub fn to_string(value: &impl Serialize) -> String {
    let mut text = Vec::new();
    append(value, &mut text);
    String::from_utf8(text).expect("JSON is text")
}
