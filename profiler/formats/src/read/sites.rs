//! Makes a site for each name in the files.

use super::record::Record;
use range_report::event::{OWN_DOMAIN, Site, SiteName, intern};
use rustc_hash::{FxHashMap, FxHashSet};

/// Sites are never freed, and another tool may give every range a name of its own. So the new names
/// after this many sites are taken as formatted names of the template [`OTHERS`].
const MAX_SITES: usize = 100_000;
const OTHERS: &str = "other names";

#[derive(Default)]
pub struct Sites {
    /// By their text, and whether they are the profiler's own.
    all: FxHashMap<(SiteName<'static>, bool), &'static Site>,
    names: FxHashSet<&'static str>,
}

impl Sites {
    /// The record's site, and the record's name if that isn't the site's. `may_be_ours` is `false` if
    /// the record is the program's, whatever its domain.
    pub fn find(
        &mut self,
        record: &Record<'_>,
        may_be_ours: bool,
    ) -> (&'static Site, Option<String>) {
        let is_one_too_many = self.all.len() >= MAX_SITES && !self.names.contains(record.site.name);
        let template = record.template.or(is_one_too_many.then_some(OTHERS));
        let text = SiteName { name: template.unwrap_or(record.site.name), ..record.site };
        let is_ours = may_be_ours && text.domain == OWN_DOMAIN;
        let all: &FxHashMap<(SiteName<'_>, bool), _> = &self.all;
        let site = all.get(&(text, is_ours)).copied().unwrap_or_else(|| self.add(text, is_ours));
        (site, template.map(|_| record.site.name.into()))
    }

    fn add(&mut self, text: SiteName<'_>, is_ours: bool) -> &'static Site {
        let [domain, category, module] =
            [text.domain, text.category, text.module].map(|t| t.map(intern));
        let text = SiteName { name: intern(text.name), domain, category, module };
        let site = if is_ours { Site::of_profiler(text.name) } else { Site::leak(text) };
        self.names.insert(text.name);
        self.all.insert((text, is_ours), site);
        site
    }
}
