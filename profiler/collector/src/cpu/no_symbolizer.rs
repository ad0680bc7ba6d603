//! Stands in for `symbolizer` without the feature `symbols`.

use super::frames::Frame;

#[derive(Default)]
pub struct Symbolizer {}

impl Symbolizer {
    pub fn frames(&mut self, _path: &str, _offset: u64, _address: Option<u64>) -> Vec<Frame> {
        Vec::new()
    }
}
