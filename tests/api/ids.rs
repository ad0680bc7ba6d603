use range_core::{
    NvtxIterator, nvtx_block, nvtx_ids, nvtx_mark, nvtx_range, nvtx_scope, nvtx_start,
};
use range_trace::capture;

nvtx_ids! {
    /// Reads.
    pub static READ = "read", domain = "io", category = "disk", color = "green";
}

#[test]
fn an_id_works_in_every_form() {
    #[nvtx_range(id = READ)]
    async fn later() {}
    #[nvtx_range(id = READ, payload = 1)]
    fn now() {
        #[nvtx_range(id = self::READ)]
        nvtx_block!(id = READ, {});
        nvtx_scope!(id = READ);
        nvtx_mark!(id = READ);
        drop(nvtx_start!(id = READ));
    }
    let seen = capture(|| (now(), crate::block_on(later()), (0..1).in_nvtx_range(&READ).next()));
    let looks = seen.ranges().iter().map(|r| (&*r.name, r.domain, r.category, r.color));
    assert_eq!(Vec::from_iter(looks), [("read", Some("io"), Some("disk"), 0x008000); 8]);
}

#[test]
fn an_id_overrides_what_is_inherited_and_lends_its_domain() {
    #[nvtx_range(domain = "outer", color = "red", generics)]
    mod inner {
        #[range_core::nvtx_range(id = super::READ)]
        pub fn read() {
            #[range_core::nvtx_range("block", category = "own")]
            {}
        }
    }
    let seen = capture(inner::read);
    let looks = seen.ranges().iter().map(|r| (&*r.name, r.domain, r.category, r.color == 0x008000));
    let expected =
        [("read", Some("io"), Some("disk"), true), ("block", Some("io"), Some("own"), false)];
    assert_eq!(Vec::from_iter(looks), expected);
}
