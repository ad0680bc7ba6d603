range_core::nvtx_ids! {
    /// Reads.
    static READ = "read", payload = 1;
}

fn main() {}
