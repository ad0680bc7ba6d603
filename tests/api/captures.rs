use crate::{fail, fails, tree};
use range_core::{is_listening, nvtx_block, nvtx_mark};
use range_trace::capture;
use std::thread;

#[test]
fn other_threads_are_not_seen_or_disturbed() {
    let other = || {
        let mut evaluated = false;
        nvtx_mark!(when = std::mem::replace(&mut evaluated, true));
        (evaluated, is_listening(), tree(|| nvtx_mark!("theirs")))
    };
    let seen = tree(|| {
        assert_eq!(thread::spawn(other).join().unwrap(), (false, false, "theirs\n".into()));
        assert!(is_listening());
        nvtx_mark!("ours");
    });
    assert_eq!(seen, "ours\n");
}

#[test]
fn captures_nest() {
    let inner = || assert_eq!(tree(|| nvtx_block!("b", { nvtx_mark!("c") })), "b\n  c\n");
    assert_eq!(tree(|| nvtx_block!("a", { inner() })), "a\n  b\n    c\n");
}

#[test]
fn a_panic_ends_the_capture() {
    fails(|| capture(|| nvtx_block!("lost", { fail() })));
    assert!(!is_listening());
    assert_eq!(tree(|| nvtx_mark!("next")), "next\n");
}

#[test]
fn control_characters_print_as_text() {
    let seen = capture(|| nvtx_mark!("\"a\"\n\u{1b}[2J\u{202E}"));
    assert_eq!(seen.names(), ["\"a\"\n\u{1b}[2J\u{202E}"]);
    assert_eq!(seen.to_string(), "\"a\"\\n\\u{1b}[2J\\u{202e}\n");
}

#[test]
fn a_thread_locals_destructor_can_capture() {
    struct Late(std::sync::mpsc::Sender<String>);
    impl Drop for Late {
        fn drop(&mut self) {
            self.0.send(tree(|| nvtx_mark!("late"))).unwrap();
        }
    }
    thread_local!(static LATE: std::cell::Cell<Option<Late>> = None.into());
    let (sender, receiver) = std::sync::mpsc::channel();
    thread::spawn(|| (LATE.set(Some(Late(sender))), tree(|| nvtx_mark!("early"))));
    assert_eq!(receiver.recv().unwrap(), "late\n");
}
