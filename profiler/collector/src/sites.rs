//! Makes a site for each of the probe's site numbers.

use range_probe::{Memory, SiteInfo};
use range_report::event::{Site, SiteName, intern};

pub struct Sites {
    memory: &'static Memory,
    by_number: Vec<Option<&'static Site>>,
}

impl Sites {
    pub fn new(memory: &'static Memory) -> Self {
        Self { memory, by_number: Vec::new() }
    }

    #[inline]
    pub fn get(&mut self, number: u32) -> Option<&'static Site> {
        self.by_number.get(number as usize).copied().flatten().or_else(|| self.add(number))
    }

    #[cold]
    fn add(&mut self, number: u32) -> Option<&'static Site> {
        let SiteInfo { name, domain, category, module, source, is_throttle_mark } =
            self.memory.site(number)?;
        let [domain, category, module] =
            [domain, category, module].map(|text| Some(intern(&text?)));
        let site = match is_throttle_mark {
            true => Site::of_profiler(intern(&name)),
            false => Site::leak(SiteName { name: intern(&name), domain, category, module }),
        };
        if let Some((file, line)) = source {
            _ = site.source.set((intern(&file), line));
        }
        self.by_number.resize(self.by_number.len().max(number as usize + 1), None);
        self.by_number[number as usize] = Some(site);
        Some(site)
    }
}
