//! The HTML page. Each test writes some pages, and a script in `cargo-ranges/page/tests` reads them in a
//! real browser.

use super::{gpu, inside, profiled, range_trace, traced, write_ranges};
use crate::support::{ROOT, Run, scratch};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::fs;
use std::io::read_to_string;
use std::path::Path;
use std::process::Command;

/// Writes `NAME.html` from what the command prints. The source of the programs is at hand.
fn page(name: &str, arguments: &str) -> String {
    std::os::unix::fs::symlink(Path::new(ROOT).join("tests"), scratch("tests")).unwrap();
    let html = range_trace(arguments).arg("--format=html").succeeds().out;
    fs::write(scratch(&format!("{name}.html")), &html).unwrap();
    html
}

fn page_of_ranges(
    name: &str,
    ranges: impl IntoIterator<Item = (&'static str, u64, u64)>,
) -> String {
    write_ranges(&format!("{name}.json"), ranges);
    page(name, &format!("report {name}.json"))
}

/// A browser needs more address space than `support::command` allows.
fn browser(script: &str) -> Command {
    let mut node = Command::new("node");
    node.arg(Path::new(ROOT).join(format!("cargo-ranges/page/tests/{script}.js")));
    node.current_dir(scratch("file").parent().unwrap());
    node
}

/// All that a page holds of its run, whether it shows that or not.
fn figures(html: &str) -> String {
    let text = html.split_once(r#"type="text/plain">"#).unwrap().1.split_once('<').unwrap().0;
    read_to_string(flate2::read::GzDecoder::new(&*BASE64_STANDARD.decode(text).unwrap())).unwrap()
}

/// `main` takes 100 ms, and both `load` and ten steps call `parse`. Sixty more rows take 10 µs each.
fn chosen_run() {
    let once = [("main", 0, 100), ("load", 0, 30), ("read", 0, 10), ("parse", 10, 15)];
    let steps = (0..10)
        .flat_map(|n| [("step", 30 + 6 * n, if n == 9 { 9 } else { 5 }), ("parse", 30 + 6 * n, 1)]);
    let large = once.into_iter().chain(steps).map(|(name, at, ms)| (name, at * 1000, ms * 1000));
    let tiny = (0..60).map(|n| (&*format!("tiny {n}").leak(), 95_000 + 20 * n, 10));
    page_of_ranges("run", large.chain(tiny));
}

#[test]
#[ignore = "needs a browser"]
fn in_a_browser_the_graph_zooms_searches_and_switches_and_back_goes_back() {
    chosen_run();
    browser("graph").succeeds();
}

#[test]
#[ignore = "needs a browser"]
fn in_a_browser_the_table_sorts_and_filters_and_a_row_shows_its_neighbours() {
    chosen_run();
    let calls = ["walk", "visit", "walk", "visit", "walk"].into_iter().zip(0..);
    page_of_ranges("recursion", calls.map(|(name, n)| (name, 1000 * n, 10_000 - 2000 * n)));
    browser("table").succeeds();
}

#[test]
#[ignore = "needs a browser"]
fn in_a_browser_it_works_by_keyboard_in_a_narrow_window_and_in_the_dark() {
    chosen_run();
    browser("keyboard").succeeds();
}

#[test]
#[ignore = "needs a browser"]
fn in_a_browser_hot_spots_are_leaves_and_the_source_has_the_hot_line() {
    let inside = inside::inside();
    let [work, _] = ["work", "allocates"].map(|case| {
        traced(inside(case), &format!("{case}.pftrace"));
        figures(&page(case, &format!("report {case}.pftrace")))
    });
    assert!(work.contains("the hot line") && !work.contains("fn on_small_stack"));
    assert!(!figures(&page("bare", "report work.pftrace --no-source")).contains("the hot line"));
    browser("inside").succeeds();
}

#[test]
#[ignore = "needs a browser"]
fn in_a_browser_the_slowest_request_is_a_waterfall() {
    traced(profiled()("requests"), "a.pftrace");
    page("requests", "report a.pftrace");
    browser("server").succeeds();
}

#[test]
#[ignore = "needs a browser and CUDA's headers"]
fn in_a_browser_each_range_has_its_kernels() {
    traced(gpu::Machine::new(13).run("start steps outside wait"), "a.pftrace");
    page("gpu", "report a.pftrace");
    browser("gpu").succeeds();
}

#[test]
#[ignore = "needs a browser"]
fn in_a_browser_a_comparison_is_coloured_by_the_change() {
    for (file, load, only) in [("old.json", 45, "removed"), ("new.json", 15, "added")] {
        let parts = [("load", 0, load), ("step", load, 85 - load), (only, 85, 10), ("same", 95, 5)];
        let all = parts.into_iter().chain([("main", 0, 100)]);
        write_ranges(file, all.map(|(name, at, ms)| (name, at * 1000, ms * 1000)));
    }
    let failed = range_trace("diff old.json new.json --fail-above 10% --format HTML").ends(false);
    fs::write(scratch("diff.html"), failed.out).unwrap();
    page("same", "diff old.json old.json");
    browser("diff").succeeds();
}

#[test]
#[ignore = "needs a browser"]
fn in_a_browser_names_fields_and_source_stay_text() {
    let markup = r#"</script><img src=x onerror=alert(1)>"'&lt;<!--"#;
    let mut program = profiled()("hostile");
    program.env("HOSTILE", format!("{markup}\u{1b}\n\u{202e}é"));
    traced(program, "<b>&amp;.pftrace");
    page("hostile", "report <b>&amp;.pftrace");
    browser("text").env("SHOWN", format!(r"{markup}\u{{1b}}\n\u{{202e}}é")).succeeds();
}

#[test]
#[ignore = "needs a browser"]
fn in_a_browser_an_empty_run_one_row_and_a_killed_run_are_sensible() {
    traced(profiled()(""), "empty.pftrace");
    page("empty", "report empty.pftrace");
    let one = page_of_ranges("one", [("only", 0, 7000)]);
    fs::write(scratch("damaged.html"), one.replace(">H4sI", ">AAAA")).unwrap();
    page_of_ranges("deep", (0..100).map(|n| (&*format!("level {n}").leak(), n, 1000 - 2 * n)));
    page_of_ranges("instant", [("blink", 5, 0)]);
    let file = traced(profiled()("model"), "killed.pftrace");
    let whole = fs::read(&file).unwrap();
    fs::write(file, &whole[..whole.len() / 2]).unwrap();
    page("killed", "report killed.pftrace");
    browser("odd").succeeds();
}

#[test]
#[ignore = "needs a browser"]
fn in_a_browser_100_000_paths_with_as_many_names_fit_in_10_megabytes() {
    /// The children of `n` are the numbers that have one more digit.
    fn call(n: u64, start: u64, all: &mut Vec<(&'static str, u64, u64)>) -> u64 {
        let children = (10 * n..10 * n + 10).filter(|child| (1..100_000).contains(child));
        let end = children.fold(start, |now, child| call(child, now, all)) + 1 + n * n % 997;
        all.push((format!("path {n}").leak(), start, end - start));
        end
    }
    let mut all = Vec::new();
    call(0, 0, &mut all);
    assert!(page_of_ranges("large", all).len() < 10_000_000);
    browser("large").succeeds();
}

#[test]
fn the_page_takes_a_window_and_refuses_a_view() {
    write_ranges("a.json", [("early", 0, 1000), ("late", 2000, 1000)]);
    let late = figures(&page("late", "report a.json --from 1.5ms"));
    assert!(
        late.contains("a.json, from 1.50 ms") && late.contains("late") && !late.contains("early")
    );
    let error = range_trace("report a.json --format html --tree").ends(false).err;
    assert!(error.contains("the page has every view"), "{error}");
}
