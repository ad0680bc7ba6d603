use crate::{fail, fails, only, tree};
use range_core::{is_listening, nvtx_mark, nvtx_range};
use std::cell::{Cell, RefCell};
use std::fmt::{self, Display};

struct Shown<F>(F);

impl<F: Fn(&mut fmt::Formatter<'_>) -> fmt::Result> Display for Shown<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0(f)
    }
}

fn mark_with(write: impl Fn(&mut fmt::Formatter<'_>) -> fmt::Result) {
    nvtx_mark!(name = Shown(&write));
}

#[test]
fn options_run_only_for_a_listener_and_when_runs_first() {
    #[nvtx_range(payload = { log.push("payload"); 1 }, when = { log.push("when"); wanted })]
    fn work(log: &mut Vec<&str>, wanted: bool) {}
    let mut log = Vec::new();
    work(&mut log, true);
    assert!(log.is_empty());
    assert_eq!(tree(|| work(&mut log, false)), "");
    assert_eq!(only(|| work(&mut log, true)).depth, 0);
    assert_eq!(log, ["when", "when", "payload"]);
}

#[test]
fn borrows_end_when_the_range_opens() {
    #[nvtx_range("grow", args(before = cell.borrow()))]
    fn grow(cell: &RefCell<Vec<u8>>) {
        cell.borrow_mut().push(1);
    }
    assert_eq!(tree(|| grow(&RefCell::default())), "grow (before=[])\n");
}

#[test]
fn marked_code_in_an_option_opens_no_range() {
    #[nvtx_range("len", payload = len(xs))]
    fn len(xs: &[u8]) -> usize {
        xs.len()
    }
    assert_eq!(tree(|| len(&[1, 2])), "len = 2\n");
    assert_eq!(tree(|| mark_with(|f| write!(f, "{} {}", len(&[1]), is_listening()))), "1 false\n");
}

#[test]
fn a_panic_in_an_option_leaves_nothing_open() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            fail()
        }
    }
    #[nvtx_range("late", payload = (Bomb, 1).1)]
    fn late() {}
    let seen = tree(|| (fails(|| mark_with(|_| fail())), fails(late), nvtx_mark!("after")));
    assert_eq!(seen, "late = 1\nafter\n");
}

#[test]
fn a_display_that_fails_keeps_what_it_wrote() {
    assert_eq!(tree(|| mark_with(|f| f.write_str("half").and(Err(fmt::Error)))), "half\n");
}

#[test]
fn a_huge_name_is_cut_and_its_formatter_stopped_after_a_megabyte() {
    let written = Cell::new(0);
    let hundred_megabytes = |f: &mut fmt::Formatter<'_>| {
        (0..50_000_000).try_for_each(|_| f.write_str("é").map(|()| written.set(written.get() + 2)))
    };
    assert_eq!(only(|| mark_with(hundred_megabytes)).name, "é".repeat(2046) + "…");
    assert_eq!(written.get(), 4096 + (1 << 20));
}

#[test]
fn a_formatter_that_unwraps_survives_the_cut() {
    let cells = |f: &mut fmt::Formatter<'_>| {
        (0..100_000).for_each(|cell| write!(f, "{cell} ").unwrap());
        Ok(())
    };
    let range =
        only(|| nvtx_mark!(name = Shown(cells), args(a = format_args!("{}", Shown(cells)))));
    assert_eq!((range.name.len(), &range.name), (4096, &range.args[0].1));
}

#[test]
fn each_value_has_its_own_limit_and_a_nul_is_replaced() {
    let long = "x".repeat(5000);
    let range =
        only(|| nvtx_mark!(name = String::from("a\0"), args(n = 1, long, again = long, last = 2)));
    assert_eq!(range.name, "a\u{FFFD}");
    let cut = format!("\"{}…", &long[..4092]);
    let values = Vec::from_iter(range.args.iter().map(|(_, value)| value));
    assert_eq!(values, ["1", &cut, &cut, "2"]);
}
