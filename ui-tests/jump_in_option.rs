use range_core::nvtx_range;

#[nvtx_range(payload = n?, when = return None, name = async {}.await)]
async fn f(n: Option<u8>) -> Option<u8> {
    n
}

fn main() {}
