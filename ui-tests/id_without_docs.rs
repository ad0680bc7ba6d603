range_core::nvtx_ids! {
    static READ = "read";
}

fn main() {}
