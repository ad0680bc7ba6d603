// A mark on a statement or expression leaves every temporary its plain lifetime.
#![deny(warnings)]

use range_core::nvtx_range;
use std::cell::RefCell;

macro_rules! both {
    ($name:ident $(, $mark:meta)?) => {
        $(#[$mark])?
        fn $name() -> usize {
            $(#[$mark])?
            let extended = &Noisy("extended");
            let also = $(#[$mark])? &Noisy("also extended");
            let inside = ($(#[$mark])? &Noisy("extended inside"), $(#[$mark])? Noisy("own").text().len());
            assert_eq!(inside.0.text().len() + inside.1, 18);
            $(#[$mark])?
            let _ = Noisy("ignored");
            $(#[$mark])?
            Noisy("statement").text();
            $(#[$mark])?
            {
                let _inner = Noisy("inner");
            }
            let sum = add($(#[$mark])? Noisy("operand").text(), Noisy("next").text());
            let chosen = add($(#[$mark])? match Noisy("scrutinee").text() { text => text }, "");
            $(#[$mark])?
            let Some(_bound) = Some(Noisy("let else")) else { return 0 };
            let _last = Noisy("last");
            $(#[$mark])?
            add(extended.text(), also.text()).max(sum + chosen + Noisy("tail").text().len())
        }
    };
}

both!(plain);
both!(marked, nvtx_range);

fn add(a: &str, b: &str) -> usize {
    drop(Noisy("call"));
    a.len() + b.len()
}

#[nvtx_range]
fn in_parentheses(n: u8) -> u8 {
    2 * #[nvtx_range]
    (n + 1)
}

fn main() {
    assert_eq!(in_parentheses(1), 4);
    let [expected, actual] = [plain, marked].map(|function| (function(), LOG.take()));
    assert_eq!(expected.1.len(), 16);
    assert_eq!(actual, expected);
}

thread_local! {
    static LOG: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

struct Noisy(&'static str);

impl Noisy {
    fn text(&self) -> &str {
        self.0
    }
}

impl Drop for Noisy {
    fn drop(&mut self) {
        LOG.with_borrow_mut(|log| log.push(self.0));
    }
}
