//! Macros that write more code from an item's attributes and signatures.

use crate::ranges;
use range_core::nvtx_range;
use wasm_bindgen::prelude::wasm_bindgen;

struct Device;

#[nvtx_range]
#[mockall::automock]
impl Device {
    fn launch(&self, blocks: u8) -> u8 {
        blocks
    }

    #[nvtx_range("reset {level}")]
    fn reset(&self, level: u8) {}
}

#[nvtx_range]
#[mockall::automock]
trait Queue {
    fn len(&self) -> usize;

    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

#[test]
fn a_mock_has_no_ranges_and_the_real_thing_has() {
    let (mut device, mut queue) = (MockDevice::new(), MockQueue::new());
    device.expect_launch().return_const(2);
    device.expect_reset().return_const(());
    queue.expect_is_empty().return_const(true);
    assert_eq!(ranges("", || (device.launch(1), device.reset(0), queue.is_empty())), (2, (), true));
    assert_eq!(ranges("Device::launch reset 3", || (Device.launch(1), Device.reset(3))).0, 1);
}

#[wasm_bindgen]
pub struct Image(u32);

#[nvtx_range(domain = "image")]
#[wasm_bindgen]
impl Image {
    #[wasm_bindgen(constructor)]
    pub fn new(width: u32) -> Self {
        Self(width)
    }

    #[wasm_bindgen(getter)]
    #[cfg_attr(test, nvtx_range("width", payload = self.0))]
    pub fn width(&self) -> u32 {
        self.0
    }
}

#[nvtx_range]
#[wasm_bindgen]
pub fn area(image: &Image) -> u32 {
    image.width().pow(2)
}

#[test]
fn wasm_bindgen_exports_keep_their_ranges() {
    assert_eq!(ranges("Image::new area width", || area(&Image::new(3))), 9);
}

#[nvtx_range]
#[enum_dispatch::enum_dispatch]
trait Shape {
    fn sides(&self) -> u8;

    fn corners(&self) -> u8 {
        self.sides()
    }
}

#[nvtx_range]
impl Shape for Device {
    fn sides(&self) -> u8 {
        4
    }
}

#[enum_dispatch::enum_dispatch(Shape)]
enum AnyShape {
    Device,
}

#[test]
fn enum_dispatch_adds_no_range_of_its_own() {
    let shape = AnyShape::from(Device);
    assert_eq!(ranges("Shape::corners <Device as Shape>::sides", || shape.corners()), 4);
}

#[nvtx_range]
#[easy_ext::ext(Doubled)]
impl u8 {
    fn doubled(self) -> u8 {
        self * 2
    }
}

#[test]
fn easy_ext_moves_the_range_with_the_body() {
    assert_eq!(ranges("<u8 as Doubled>::doubled", || 2.doubled()), 4);
}

#[nvtx_range("fixture")]
#[rstest::fixture]
fn base() -> u8 {
    1
}

#[nvtx_range(payload = add)]
#[rstest::rstest]
#[case(1, 2)]
#[case(2, 3)]
fn rstest_cases_and_fixtures(base: u8, #[case] add: u8, #[case] sum: u8) {
    assert_eq!(base + add, sum);
    assert_eq!(ranges("fixture", self::base), 1);
}

#[nvtx_range]
#[rstest::rstest]
#[case(2)]
fn rstest_under_a_mark(#[case] n: u8) {
    let inner = || {
        #[nvtx_range]
        {
            n * 2
        }
    };
    assert_eq!(ranges("rstest_under_a_mark", inner), 4);
}
