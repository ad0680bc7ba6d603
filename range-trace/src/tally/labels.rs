//! Numbers for names, so that adding a range up compares no text.

use crate::event::Site;
use crate::summary::{NAMES_PER_SITE, Row};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// An index into [`Labels`].
pub type LabelId = usize;

/// What a row is called. Sites that share this share the row.
#[derive(Clone, Eq, Hash, PartialEq)]
pub struct RowName {
    pub name: Arc<str>,
    pub domain: Option<&'static str>,
    pub is_merged: bool,
}

#[derive(Clone)]
pub struct Label {
    pub row_name: RowName,
    /// The first label that has this row name.
    pub row: LabelId,
    pub site: &'static Site,
    pub is_start_end: bool,
}

impl Label {
    pub fn name(&self, row: Row) -> Row {
        let RowName { name, domain, is_merged } = self.row_name.clone();
        Row { name: name.to_string(), domain, is_merged, is_start_end: self.is_start_end, ..row }
    }
}

#[derive(Clone, Default)]
pub struct Labels {
    all: Vec<Label>,
    rows: FxHashMap<RowName, LabelId>,
    /// By the site's index, twice over: in a file, one site may have both kinds of range.
    sites: Vec<OfSite>,
}

#[derive(Clone, Default)]
struct OfSite {
    /// That of the constant name, or of the formatted names that are merged.
    usual: Option<LabelId>,
    formatted: FxHashMap<Arc<str>, LabelId>,
}

impl Labels {
    #[inline]
    pub fn find(&mut self, site: &'static Site, name: Option<&str>, is_start_end: bool) -> LabelId {
        let index = 2 * site.index + usize::from(is_start_end);
        match (self.sites.get(index).and_then(|own| own.usual), name) {
            (Some(usual), None) => usual,
            _ => self.find_or_add(index, site, name),
        }
    }

    fn find_or_add(&mut self, index: usize, site: &'static Site, name: Option<&str>) -> LabelId {
        if self.sites.len() <= index {
            self.sites.resize_with(index + 1, OfSite::default);
        }
        let Self { all, rows, sites } = self;
        let own = &mut sites[index];
        let mut add = |name: Arc<str>, is_merged| {
            let row_name = RowName { name, domain: site.domain, is_merged };
            let row = *rows.entry(row_name.clone()).or_insert(all.len());
            all.push(Label { row_name, row, site, is_start_end: index % 2 == 1 });
            all.len() - 1
        };
        match name.map(|name| (name, own.formatted.get(name))) {
            Some((_, Some(&known))) => known,
            Some((name, None)) if own.formatted.len() < NAMES_PER_SITE => {
                let name = Arc::<str>::from(name);
                *own.formatted.entry(name.clone()).or_insert(add(name, false))
            }
            _ => *own.usual.get_or_insert_with(|| add(site.name.into(), name.is_some())),
        }
    }
}

impl std::ops::Index<LabelId> for Labels {
    type Output = Label;

    #[inline]
    fn index(&self, id: LabelId) -> &Label {
        &self.all[id]
    }
}
