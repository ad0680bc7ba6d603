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
