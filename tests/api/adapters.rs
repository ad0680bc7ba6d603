use crate::ids::READ;
use crate::{block_on, pause, tree};
use range_core::{Metric, NvtxFuture, NvtxIterator, nvtx_mark};
use std::iter::FusedIterator;
use std::sync::Arc;

#[test]
fn the_range_is_around_the_upstream_and_not_the_consumer() {
    let upstream = (0..1).inspect(|_| nvtx_mark!("make"));
    let seen = tree(|| upstream.in_nvtx_range(&READ).for_each(|_| nvtx_mark!("use")));
    assert_eq!(seen, "read\n  make\nuse\nread\n");
}

#[test]
fn iterators_keep_their_traits() {
    fn all(
        items: impl DoubleEndedIterator + ExactSizeIterator + FusedIterator + Clone + Send,
    ) -> usize {
        assert_eq!((items.size_hint(), items.len()), ((3, Some(3)), 3));
        items.rev().count()
    }
    let metric = Arc::new(Metric::new());
    assert_eq!(
        tree(|| all((0..3).in_nvtx_range(&READ).with_metric(metric.clone()))),
        "read\n".repeat(4)
    );
    assert_eq!(all((0..3).with_metric(&metric)), 3);
    assert_eq!(metric.count(), 8);
}

#[test]
fn futures_get_a_range_and_a_count_for_each_poll() {
    let metric = Metric::new();
    let future = async { pause().await }.in_nvtx_range(&READ).with_metric(&metric);
    let seen = std::thread::scope(|scope| scope.spawn(|| tree(|| block_on(future))).join());
    assert_eq!((&*seen.unwrap(), metric.count()), ("read\nread\n", 2));
}

#[test]
fn a_stream_gets_a_range_and_a_metric_for_each_poll() {
    use futures_core::Stream;
    use range_core::NvtxStream;
    use std::pin::{Pin, pin};
    use std::task::{Context, Poll, Waker};

    struct Frames(Vec<Poll<Option<u8>>>);

    impl Stream for Frames {
        type Item = u8;

        fn poll_next(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<u8>> {
            self.0.remove(0)
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (1, Some(1))
        }
    }

    range_core::nvtx_ids! {
        /// Decodes a frame.
        static DECODE = "decode";
    }
    let (busy, polls) = (range_core::Metric::new(), [Poll::Pending, Some(7).into(), None.into()]);
    let mut frames = pin!(Frames(polls.to_vec()).in_nvtx_range(&DECODE).with_metric(&busy));
    assert_eq!(frames.size_hint(), (1, Some(1)));
    let mut poll = |_| frames.as_mut().poll_next(&mut Context::from_waker(Waker::noop()));
    assert_eq!(crate::tree(|| assert_eq!(polls.map(&mut poll), polls)), "decode\n".repeat(3));
    assert_eq!(busy.count(), 3);
}
