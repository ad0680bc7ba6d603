//! Compares a filter's entries with a site whose name is resolved.

use super::syntax::{Entry, Key, entries, segments};
use crate::function_name;
use range_backend::Metadata;

/// A site, as a filter sees it.
pub struct Subject {
    pub metadata: Metadata,
    /// For an instance, the name of the site that it was made from: `app::sort` for
    /// `app::sort<Par>`.
    pub generic_name: Option<&'static str>,
    /// Whether the site's calls open their ranges on instances, which have names of their own.
    pub has_instances: bool,
}

/// Whether `filter` admits `site`.
///
/// The strongest matching entry decides, and among equally strong entries the last one does. If no
/// entry matches, the site is admitted only if every entry is an exclusion.
pub fn admits(filter: &str, site: &Subject) -> bool {
    let strength = |entry: &Entry<'_>| {
        (entry.key, if entry.key == Key::Path { segments(entry.pattern).count() } else { 0 })
    };
    // A `name=` entry may include an instance by its own name. The original site must then be
    // admitted too, or its calls would never reach the instance.
    let may_include_instance = |entry: Entry<'_>| !entry.excludes && entry.key == Key::Name;
    let is_admitted =
        match entries(filter).filter(|entry| matches(entry, site)).max_by_key(strength) {
            Some(entry) => !entry.excludes,
            None => entries(filter).all(|entry| entry.excludes),
        };
    is_admitted || site.has_instances && entries(filter).any(may_include_instance)
}

/// The text of each entry that matches no site. `any_site` says whether any known site passes the
/// test that it is given.
pub fn unmatched(
    filter: &str,
    any_site: impl Fn(&dyn Fn(&Subject) -> bool) -> bool,
) -> impl Iterator<Item = &str> {
    entries(filter)
        .filter(move |entry| !any_site(&|site| matches(entry, site)))
        .map(|entry| entry.text)
}

fn matches(&Entry { key, pattern, .. }: &Entry<'_>, site: &Subject) -> bool {
    let is_match = |text| matches_glob(pattern, text);
    let mut names = [site.metadata.name()].into_iter().chain(site.generic_name);
    let site = &site.metadata;
    match key {
        Key::Path => {
            path_contains_module(pattern, site.module())
                || names.any(|name| path_contains_name(pattern, name))
        }
        Key::Domain => site.domain().map_or(pattern == "default", is_match),
        Key::Category => site.category().is_some_and(is_match),
        Key::Name => names.any(is_match),
    }
}

/// Whether `module` is `path` or lies under it.
fn path_contains_module(path: &str, module: &str) -> bool {
    // People type a package's name, `My-App`, for the crate `my_app`.
    fn folded(segment: &str) -> impl Iterator<Item = char> {
        let lowercase = segment.chars().flat_map(char::to_lowercase);
        lowercase.map(|c| if c == '-' { '_' } else { c })
    }
    let mut module = segments(module);
    segments(path).all(|own| module.next().is_some_and(|segment| folded(segment).eq(folded(own))))
}

/// Whether the range's name `name` is `path` or lies under it. The comparison is case-sensitive, so
/// that the module `app::tensor` doesn't match the type `app::Tensor`.
fn path_contains_name(path: &str, name: &str) -> bool {
    let (min_segments, mut name) = function_name::path_of(name);
    let same = |own: &str, segment: &str| {
        own.bytes().map(|byte| if byte == b'-' { b'_' } else { byte }).eq(segment.bytes())
            || own == segment
    };
    segments(path).count() >= min_segments
        && segments(path).all(|own| name.next().is_some_and(|segment| same(own, segment)))
}

/// Whether `text` matches `pattern`, in which `*` stands for any run of characters.
fn matches_glob(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let rest = text.strip_prefix(pieces.next().unwrap_or_default());
    let Some(last) = pieces.next_back() else {
        return rest == Some("");
    };
    let middle = rest.and_then(|rest| rest.strip_suffix(last));
    middle
        .and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use range_backend::Kind;

    fn subject(metadata: Metadata) -> Subject {
        Subject { metadata, generic_name: None, has_instances: false }
    }

    fn site(name: &'static str) -> Subject {
        let metadata = Metadata::from_static(name, Kind::PushPop);
        subject(metadata.with_domain("io").with_category("fwd").with_source("app::ops", "", 0))
    }

    #[test]
    fn a_star_is_any_run_of_characters() {
        for (pattern, expected) in [
            ("abcab", true),
            ("*", true),
            ("a*b", true),
            ("*b*a*", true),
            ("ab**cab*", true),
            ("abc", false),
            ("abca*cab", false),
            ("*c*c*", false),
            ("A*", false),
        ] {
            assert_eq!(matches_glob(pattern, "abcab"), expected, "{pattern}");
        }
    }

    #[test]
    fn a_path_holds_the_names_under_it() {
        for (path, name, expected) in [
            ("app::Tensor::shape", "app::Tensor::shape", true),
            ("app::Tensor", "app::Tensor::shape", true),
            ("my-app::load", "my_app::load", true),
            ("app::Tensor::shape", "app::Tensor<f32, a::B>::shape", true),
            ("app::Tensor::add", "<app::Tensor<f32> as core::ops::Add>::add", true),
            ("app::Tensor::add", "<&app::Tensor as core::ops::Add<&app::Tensor>>::add", true),
            ("app::Tensor", "<app::Tensor as core::ops::Add>::add", true),
            ("app::tensor", "app::Tensor::shape", false),
            ("app::Tensor::shape", "app::Tensor::shapes", false),
            ("app::Tensor::shape::more", "app::Tensor::shape", false),
            ("lib", "<lib::Tensor as app::Layer>::forward", false),
            ("load", "load {path}", false),
        ] {
            assert_eq!(path_contains_name(path, name), expected, "{path} and {name}");
        }
    }

    #[test]
    fn name_beats_category_then_domain_then_the_longest_path() {
        let entries =
            ["app", "app::ops", "app::T::shape", "domain=io", "category=f*", "name=*::shape"];
        let site = site("app::T::shape");
        for (index, stronger) in entries.iter().enumerate() {
            for weaker in &entries[..index] {
                assert!(admits(&std::format!("{stronger},-{weaker}"), &site));
                assert!(!admits(&std::format!("-{stronger},{weaker}"), &site));
            }
        }
        assert!(admits("-name=app::T::shape,name=*", &site) && !admits("name=*,-name=*", &site));
        assert!(admits("-domain=gpu", &site) && !admits("domain=gpu", &site));
    }

    #[test]
    fn the_global_domain_goes_by_its_name_in_trace_files() {
        let global = subject(Metadata::from_static("a", Kind::Mark));
        assert!(!admits("-domain=default", &global) && admits("-domain=*", &global));
        assert!(admits("-domain=default", &site("a")));
    }

    #[test]
    fn text_may_be_typed_with_spaces_quotes_and_commas() {
        let site = site("app::sort<Par, f32>");
        for filter in
            ["- Name = app::sort<Par, f32> ,app", "app,-NAME=\"*, f32>\"", "-name=*<Par*,app"]
        {
            assert!(!admits(filter, &site) && entries(filter).count() == 2, "{filter}");
        }
    }
}
