use range_core::{nvtx_range, nvtx_record};

macro_rules! write {
    ($value:expr) => {
        std::future::ready($value).await
    };
}

#[nvtx_range(skip)]
async fn save() -> u8 {
    #[nvtx_range("write")]
    let written = write!(nvtx_record!(bytes = 1));
    let () = written;
    1
}

fn spawn(_: impl Future + Send) {}

fn main() {
    spawn(save());
}
