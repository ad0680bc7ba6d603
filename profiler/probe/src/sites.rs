//! The names of the sites, copied into the probe's memory so that a collector needs nothing else.
//!
//! Equal sites get one number. So a server that forks for each request, and registers its sites
//! again in each child, doesn't fill the table.

use crate::table::{Item, Table};
use range_backend::Metadata;
use std::iter::successors;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};

/// Stands in place of the length of a text that a site doesn't have.
const ABSENT: u32 = u32::MAX;

/// A text is cut to this many bytes.
const MAX_TEXT: usize = 1 << 16;

/// A hash table of the sites: the first block of the first site in each bucket.
pub type Buckets = [AtomicU32; 4096];

/// Part of the description of a site. A site's number is the index of its first block.
#[repr(C)]
pub struct Block {
    next: AtomicU32,
    next_in_bucket: AtomicU32,
    bytes: [AtomicU8; 56],
}

// SAFETY: it is made of integers.
unsafe impl Item for Block {
    fn link(&self) -> &AtomicU32 {
        &self.next
    }
}

/// What a collector learns of a site. [`Memory::site`](crate::Memory::site) has an example.
#[derive(Debug, PartialEq)]
pub struct SiteInfo {
    /// The name, or the template of a formatted name.
    pub name: String,
    /// `None` is NVTX's global domain.
    pub domain: Option<String>,
    /// The category, if the site has one.
    pub category: Option<String>,
    /// The module, if the same name in another module is another range.
    pub module: Option<String>,
    /// The file and line, if they are known.
    pub source: Option<(String, u32)>,
    /// Whether it is the mark with which the throttle announces that it has muted a range.
    pub is_throttle_mark: bool,
}

/// Gives the site's number, unless the table is full. The collector learns the number from a log or
/// a path, which publishes the blocks too.
pub fn write(blocks: &Table<Block>, buckets: &Buckets, site: &Metadata) -> Option<u32> {
    let (module, file) = (site.has_local_name(), site.line() > 0);
    let (module, file) = (module.then(|| site.module()), file.then(|| site.file()));
    let texts = [Some(site.name()), site.domain(), site.category(), module, file];
    let texts = texts.map(|text| Some(range_sys::text::cut(text?, MAX_TEXT)));
    let lengths = texts.map(|text| text.map_or(ABSENT, |text| text.len() as u32));
    // The kind and `may_record` keep apart the sites that must not share a call path.
    let flags = (site.kind() as u32) << 2
        | u32::from(site.may_record()) << 1
        | u32::from(site.muted_name().is_some());
    let numbers = [site.line(), flags].into_iter().chain(lengths);
    let bytes =
        numbers.flat_map(u32::to_le_bytes).chain(texts.into_iter().flatten().flat_map(str::bytes));

    let hash = range_backend::hash(site.name()).wrapping_add(site.line().into());
    let bucket = &buckets[hash as usize % buckets.len()];
    let mut next = bucket.load(Acquire);
    while let Some(block) = blocks.get(next) {
        if bytes_of(blocks, next).zip(bytes.clone()).all(|(stored, byte)| stored == byte) {
            return Some(next);
        }
        next = block.next_in_bucket.load(Relaxed);
    }

    let (number, first) = blocks.take()?;
    let (mut block, mut free) = (first, first.bytes.iter());
    for byte in bytes {
        if free.len() == 0 {
            let (index, next) = blocks.take()?;
            block.next.store(index, Relaxed);
            (block, free) = (next, next.bytes.iter());
        }
        free.next().inspect(|place| place.store(byte, Relaxed));
    }
    _ = bucket.fetch_update(Release, Acquire, |old| {
        first.next_in_bucket.store(old, Relaxed);
        Some(number)
    });
    Some(number)
}

fn bytes_of(blocks: &Table<Block>, number: u32) -> impl Iterator<Item = u8> {
    let chain = successors(blocks.get(number), |block| blocks.get(block.next.load(Relaxed)));
    chain.flat_map(|block| &block.bytes).map(|byte| byte.load(Relaxed))
}

pub fn read(blocks: &Table<Block>, number: u32) -> Option<SiteInfo> {
    let mut bytes = bytes_of(blocks, number);
    let mut take = |count: u32| Vec::from_iter(bytes.by_ref().take(MAX_TEXT.min(count as usize)));
    let numbers = take(7 * 4);
    let numbers = <[_; 7]>::try_from(numbers.as_chunks().0).ok()?.map(u32::from_le_bytes);
    let [line, flags, lengths @ ..] = numbers;
    let [name, domain, category, module, file] = lengths
        .map(|length| (length != ABSENT).then(|| String::from_utf8_lossy(&take(length)).into()));
    let (source, is_throttle_mark) = (file.map(|file| (file, line)), flags & 1 == 1);
    Some(SiteInfo { name: name?, domain, category, module, source, is_throttle_mark })
}
