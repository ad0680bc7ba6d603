use crate::{block_on, only, pause, tree};
use range_core::{nvtx_block, nvtx_mark, nvtx_range, nvtx_start};
use range_trace::Value::{Bool, Float, Signed, SignedList, Text, Unsigned, UnsignedList};
use range_trace::{Payload, capture};
use std::borrow::Cow;
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;

#[test]
fn each_type_keeps_its_value_and_stays_out_of_the_name() {
    #[nvtx_range("all", payload = 1, args(r#type), fields(
        a = 1_u8, b = -2, c = 0.5_f32, cached, r#type, e = u128::MAX, f = &&7_usize, g = 'x',
        shape = [2_usize, 3], offsets = vec![-1_i8], none = &[0_u8; 0][..],
        owned = String::from("a"), cow = Cow::from("b"), shared = Arc::<str>::from("c"),
        ?path, shown = %path.display(), text = format_args!("{cached}!"),
    ))]
    fn all(cached: bool, r#type: &str, path: &Path) {}

    let range = only(|| all(true, "f32", Path::new("a b")));
    let text = |text: &str| Text(text.into());
    let expected = [
        ("a", Unsigned(1)),
        ("b", Signed(-2)),
        ("c", Float(0.5)),
        ("cached", Bool(true)),
        ("type", text("f32")),
        ("e", Float(u128::MAX as f64)),
        ("f", Unsigned(7)),
        ("g", text("x")),
        ("shape", UnsignedList(vec![2, 3])),
        ("offsets", SignedList(vec![-1])),
        ("none", UnsignedList(vec![])),
        ("owned", text("a")),
        ("cow", text("b")),
        ("shared", text("c")),
        ("path", text("\"a b\"")),
        ("shown", text("a b")),
        ("text", text("true!")),
    ];
    assert_eq!(range.fields, expected);
    assert_eq!((&*range.name, range.payload), ("all", Some(Payload::Signed(1))));
    assert_eq!(range.args, [("type", "\"f32\"".into())]);
}

#[test]
fn every_form_takes_them_and_a_container_passes_them_on() {
    struct Layer(u8);

    #[nvtx_range(fields(layer = self.0))]
    impl Layer {
        #[nvtx_range("forward")]
        fn forward(&self) {
            #[nvtx_range("block")]
            nvtx_mark!("mark {self}", fields(text = "a"));
            drop(nvtx_start!("start", fields(n = 2)));
        }
    }

    impl std::fmt::Display for Layer {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            self.0.fmt(f)
        }
    }

    let expected = "forward {layer=7}\n  block\n    mark 7 {text=\"a\"}\n  start {n=2}\n";
    assert_eq!(tree(|| Layer(7).forward()), expected);
}

#[test]
fn what_is_cut_says_so_and_costs_the_next_field_nothing() {
    let (long, many) = ("é".repeat(50_000), Vec::from_iter(0..1_000_000_u32));
    let range =
        only(|| nvtx_block!("cut", fields(long, many, most = many[..200], nul = "a\0"), {}));
    let first = String::from_iter((0..100).map(|n| format!("{n}, ")));
    let values = Vec::from_iter(range.fields.into_iter().map(|field| field.1));
    let texts = [Text("é".repeat(2046) + "…"), Text(format!("[{first}… 999900 more]"))];
    assert_eq!(values[..2], texts);
    assert_eq!(values[2..], [UnsignedList((0..200).collect()), Text("a\u{FFFD}".into())]);
}

#[test]
fn a_future_keeps_them_after_the_arguments_have_gone() {
    #[nvtx_range("poll {name}", per_poll, args(name), fields(name, shape, n = -1, on = true, ?low))]
    async fn polled(name: String, shape: Vec<u16>, low: Vec<i8>) {
        drop((name, shape, low));
        pause().await;
    }

    #[nvtx_range("boxed", fields(low, x = 0.5))]
    fn boxed(low: Vec<i8>) -> Pin<Box<dyn Future<Output = ()>>> {
        Box::pin(async {})
    }

    let poll = "poll a (name=\"a\") {name=\"a\", shape=[2, 3], n=-1, on=true, low=\"[-4]\"}\n";
    assert_eq!(tree(|| block_on(polled("a".into(), vec![2, 3], vec![-4]))), poll.repeat(2));
    assert_eq!(tree(|| block_on(boxed(vec![-4, 5]))), "boxed {low=[-4, 5], x=0.5}\n");
}

#[test]
fn they_are_lazy() {
    let mut evaluated = 0;
    let mut run = |when| nvtx_mark!("lazy", when = when, fields(n = (evaluated += 1, 0).1));
    run(true);
    assert_eq!(capture(|| (run(false), run(true))).names(), ["lazy"]);
    assert_eq!(evaluated, 1);
}
