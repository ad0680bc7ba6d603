//! Registers counters with the tool, and sends their samples.

use super::abi::Handle;
use super::{extensions, handles};
use crate::metadata::hash;
use crate::payload::Payload;
use crate::support::map::Map;
use crate::support::text::intern;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// A formatted name could fill the tool with counters.
const MOST_NAMES: usize = 10_000;

/// The counters of one site: one for each name, and apart for integers and floats.
pub struct Counters {
    ids: Map<(&'static str, bool, u64)>,
    len: AtomicUsize,
}

impl Counters {
    pub const fn new() -> Self {
        Self { ids: Map::new(), len: AtomicUsize::new(0) }
    }

    /// `None` if the tool doesn't take it.
    pub fn sample(
        &self,
        domain_name: Option<&'static str>,
        domain: Handle,
        name: &str,
        number: Payload,
    ) -> Option<()> {
        let (sample_i64, sample_f64) = (extensions::sample_i64()?, extensions::sample_f64()?);
        let number = match number {
            Payload::Unsigned(n) => i64::try_from(n).map_err(|_| n as f64),
            Payload::Signed(n) => Ok(n),
            Payload::Float(n) => Err(n),
        };
        let id = self.id(domain_name, name, number.is_err()).filter(|&id| id != 0)?;
        // SAFETY: the domain is null or the tool's own, and the counter was registered in it.
        unsafe {
            match number {
                Ok(integer) => sample_i64(domain, id, integer),
                Err(float) => sample_f64(domain, id, float),
            }
        }
        Some(())
    }

    fn id(&self, domain: Option<&'static str>, name: &str, is_float: bool) -> Option<u64> {
        let hash = hash(name);
        let is_own = |known: &(&str, bool, u64)| known.0 == name && known.1 == is_float;
        if self.len.load(Relaxed) >= MOST_NAMES {
            return self.ids.find(hash, is_own).map(|known| known.2);
        }
        let new = || {
            self.len.fetch_add(1, Relaxed);
            let name = intern(|copy| _ = copy.write_str(name));
            (name, is_float, handles::counter(domain, name, is_float))
        };
        Some(self.ids.find_or_add(hash, is_own, new).2)
    }
}
