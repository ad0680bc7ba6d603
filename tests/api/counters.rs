use range_core::{Par, Policy, Seq, nvtx_counter};
use range_trace::{Payload, capture};

#[test]
fn samples_are_lazy_and_are_no_ranges() {
    const LOSS: &str = "loss";

    fn sample<P: Policy>(gpu: u8, evaluated: &mut u8) {
        nvtx_counter!("depth", (*evaluated += 1, 3_usize).1, domain = "server");
        nvtx_counter!(LOSS, 0.5, when = gpu > 0,);
        nvtx_counter!("memory {gpu}", -1, skip_if = Seq, policy = P);
    }

    let mut evaluated = 0;
    sample::<Par>(0, &mut evaluated);
    let seen = capture(|| (sample::<Par>(1, &mut evaluated), sample::<Seq>(0, &mut evaluated)));
    let samples = seen.samples().iter().map(|sample| (&*sample.name, sample.domain, sample.value));
    let depth = ("depth", Some("server"), Payload::Unsigned(3));
    assert_eq!(
        Vec::from_iter(samples),
        [
            depth,
            ("loss", None, Payload::Float(0.5)),
            ("memory 1", None, Payload::Signed(-1)),
            depth
        ]
    );
    assert_eq!((evaluated, seen.ranges().len()), (2, 0));
}

#[test]
fn a_variable_is_sampled_and_not_moved() {
    let mut depth = 3_u8;
    let seen = capture(|| {
        let borrowed = &mut depth;
        nvtx_counter!("depth", borrowed);
        *borrowed += 1;
        nvtx_counter!("depth", depth);
        nvtx_counter!("depth", u8::MAX);
        nvtx_counter!("depth", depth, skip_if(u8 = u8));
    });
    let values = Vec::from_iter(seen.samples().iter().map(|sample| sample.value));
    assert_eq!(values, [3, 4, 255].map(Payload::Unsigned));
}

#[test]
fn a_panic_in_a_sample_unwinds_as_it_is() {
    let seen = capture(|| {
        let sample = || -> u8 { std::panic::panic_any(7_i16) };
        let panic = std::panic::catch_unwind(|| nvtx_counter!("lost", sample())).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&7_i16));
        nvtx_counter!("next", 1);
    });
    assert_eq!(Vec::from_iter(seen.samples().iter().map(|sample| &*sample.name)), ["next"]);
}
