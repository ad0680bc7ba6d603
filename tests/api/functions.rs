use crate::{fail, fails, only, tree};
use range_core::{Payload, nvtx_mark, nvtx_range};
use range_trace::Kind;

#[test]
fn a_range_closes_on_return_question_mark_and_panic() {
    #[nvtx_range("leave")]
    fn leave(how: u8) -> Option<u8> {
        match how {
            0 => return Some(0),
            1 => None?,
            2 => fail(),
            _ => {}
        }
        Some(1)
    }
    let seen = tree(|| (leave(0), leave(1), fails(|| leave(2)), leave(3), nvtx_mark!("after")));
    assert_eq!(seen, "leave\nleave\nleave\nleave\nafter\n");
}

#[test]
fn constant_options_arrive() {
    const DOMAIN: &str = "io";
    #[nvtx_range(name = "a {{b}}", domain = DOMAIN, category = "read", color = "Dark Green", start_end)]
    fn read() {}
    let range = only(read);
    assert_eq!((&*range.name, range.domain, range.category), ("a {b}", Some("io"), Some("read")));
    assert_eq!((range.color, range.kind), (0x006400, Kind::StartEnd));
    assert_eq!(only(|| nvtx_mark!(color = 0x76B900)).color, 0x76B900);
    assert_eq!(only(|| nvtx_mark!(color = "#76b900")).color, 0x76B900);
}

#[test]
fn the_default_colour_follows_the_name() {
    let colors = [only(|| nvtx_mark!("a")), only(|| nvtx_mark!("a")), only(|| nvtx_mark!("b"))];
    let [first, again, other] = colors.map(|mark| mark.color);
    assert_eq!((first, again), (0xC290A0, 0xC290A0));
    assert_ne!(first, other);
}

#[test]
fn a_payload_is_any_number() {
    macro_rules! payload {
        ($value:expr) => {
            only(|| nvtx_mark!(payload = $value)).payload.unwrap()
        };
    }
    assert_eq!(payload!(u64::MAX), Payload::Unsigned(u64::MAX));
    assert_eq!(payload!(&3_usize), Payload::Unsigned(3));
    assert_eq!(payload!(1 - 2), Payload::Signed(-1));
    assert_eq!(payload!(i128::from(i64::MIN)), Payload::Signed(i64::MIN));
    assert_eq!(payload!(1_u128 << 100), Payload::Float(2_f64.powi(100)));
    assert_eq!(payload!(0.5_f32), Payload::Float(0.5));
}

#[test]
fn names_and_args_are_formatted_for_each_call() {
    #[nvtx_range("load {path:?} {n:02}", args(rows = xs.len(), path))]
    fn load(path: &str, n: u8, xs: Vec<u8>) -> Vec<u8> {
        xs
    }
    #[nvtx_range(name = *label)]
    fn labelled(label: &str) {}

    let range = only(|| load("a", 7, vec![1, 2, 3]));
    assert_eq!(range.name, r#"load "a" 07"#);
    assert_eq!(range.args, [("rows", "3".into()), ("path", r#""a""#.into())]);
    assert_eq!(tree(|| (labelled("x"), labelled("y"))), "x\ny\n");
}

#[test]
fn range_core_can_go_by_another_path() {
    use range_core as renamed;
    #[derive(renamed::Policy)]
    #[policy(crate = renamed)]
    struct Own;
    #[renamed::nvtx_range("outer", crate = renamed, skip_if = renamed::Seq)]
    fn outer(_: Own) {}
    assert_eq!(tree(|| outer(Own)), "outer\n");
}
