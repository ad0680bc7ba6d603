// A marked impl, trait or module keeps every member as it was.
#![deny(warnings)]

use async_trait::async_trait;
use range_core::nvtx_range;

#[nvtx_range]
mod shapes {
    #![allow(dead_code)]

    pub struct Square<T, const N: usize>(pub T);

    impl<T: Copy, const N: usize> Square<T, N> {
        pub const SIDES: usize = 4;

        pub const fn new(side: T) -> Self {
            Self(side)
        }

        #[cfg(any())]
        pub fn side(&self) -> Missing {}

        #[track_caller]
        pub fn line(&self) -> u32 {
            std::panic::Location::caller().line()
        }
    }

    pub trait Named {
        fn name(&self) -> &str;

        fn length(&self) -> usize {
            self.name().len()
        }
    }

    impl Named for u8 {
        fn name(&self) -> &str {
            "byte"
        }
    }

    fn never_called() {}

    #[cfg_attr(all(), unsafe(naked))]
    extern "C" fn naked_here() {
        std::arch::naked_asm!("")
    }

    #[unsafe(naked)]
    extern "C" fn naked() {
        std::arch::naked_asm!("")
    }
}

#[nvtx_range(per_poll)]
#[async_trait]
trait Store {
    async fn get(&self, key: &str) -> usize;

    async fn twice(&self, key: &str) -> usize {
        self.get(key).await * 2
    }
}

#[async_trait]
#[nvtx_range(payload = *self)]
impl Store for u8 {
    async fn get(&self, key: &str) -> usize {
        key.len()
    }
}

fn main() {
    const SQUARE: shapes::Square<u8, 1> = shapes::Square::new(1);
    assert_eq!(SQUARE.line(), line!());
    assert_eq!((&1_u8 as &dyn shapes::Named).length(), 4);
    assert_eq!(block_on((&1_u8 as &(dyn Store + Sync)).twice("ab")), 4);
}

fn block_on<F: std::future::Future>(future: F) -> F::Output {
    let mut future = std::pin::pin!(future);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    loop {
        if let std::task::Poll::Ready(value) = future.as_mut().poll(&mut context) {
            return value;
        }
    }
}
