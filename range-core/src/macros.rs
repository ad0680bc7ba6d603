//! The macros, documented where their examples can run.

/// Puts a range around each call of a function.
///
/// ```
/// use range_core::nvtx_range;
///
/// #[nvtx_range] // named by its path, such as "app::io::load"
/// fn load(path: &str) -> std::io::Result<String> {
///     std::fs::read_to_string(path)
/// }
///
/// #[nvtx_range("parse {kind}", domain = "io", payload = text.len())]
/// fn parse(kind: &str, text: &str) -> usize {
///     #[nvtx_range("split")]
///     let words: Vec<_> = text.split(' ').collect();
///     words.len()
/// }
///
/// assert!(load("no such file").is_err());
/// assert_eq!(parse("csv", "a b"), 2);
/// ```
///
/// | On | Range |
/// |---|---|
/// | a function or method | push/pop around the call |
/// | an `async fn` or async block | start/end from the first poll to completion or drop |
/// | an `impl`, `trait` or inline `mod` | one for each function in it, which inherits the options |
/// | a statement or expression in a marked function | around it |
/// | a closure in a marked function | around each call |
///
/// Write it above any other attribute macro. It then sees the code as written, and leaves nothing
/// behind for that macro.
///
/// # Options
///
/// A *lazy* option is evaluated only while a tool listens to this range. It can borrow the
/// arguments, but not move them.
///
/// | Option | Meaning |
/// |---|---|
/// | `"load"`, `name = "load"` | A constant name. |
/// | `name = STEP`, `name = concat!(..)`, `name = const { .. }` | A constant name too. |
/// | `"load {path:?}"`, `name = expr` | Lazy: a name formatted for each call. |
/// | `fields(shape = x.dims(), cached, path = ?path)` | Lazy: typed values, which stay out of the name. `?` is `Debug`, and `%` is `Display`. |
/// | `args(rows = xs.len(), path)` | Lazy: `Debug` values, which NVTX gets as part of the name. |
/// | `payload = expr` | Lazy: an integer or float. |
/// | `when = expr` | Lazy: no range unless it is true. |
/// | `parent = guard` | Lazy: in a report, it is a child of this [`StartGuard`](crate::StartGuard), on any thread. |
/// | `domain = "io"`, `category = "read"` | Constant text. |
/// | `color = "green"`, `color = 0x76B900` | A CSS colour name, or constant RGB. |
/// | `skip_if = Seq`, `skip_if = [Seq, Host]` | No code for these [policies](trait@crate::Policy). |
/// | `skip_if(B = NdArray)`, `skip_if(B::Device = [Cpu, Mock], T = f32)` | No code if each type is one of those given. |
/// | `skip_if = const { N < 64 }` | No code if the constant is true. |
/// | `policy = P`, `policy = [P, Q]` | The types that `skip_if` compares. A method needs it for a parameter of its `impl`. |
/// | `generics` | The default name shows the type arguments. |
/// | `sync` | Waits for the device at both ends, by the hook of [`set_sync`](crate::set_sync). |
/// | `per_poll` | Push/pop around each poll. In a report, the future is one call with its children. |
/// | `start_end` | Start/end in place of push/pop. |
/// | `id = READ` | Name, domain, category and colour from [`nvtx_ids!`]. |
/// | `metric = M`, `metric = [M, N]` | Always adds the time to these metrics. |
/// | `exclude = M` | Less the time that this thread spends in `M` meanwhile. |
/// | `skip` | This item has no range of its own. |
/// | `crate = path` | Where range-core is, if it is renamed or re-exported. |
pub use range_macros::nvtx_range;

/// Puts a range around a block, and gives the block's value.
///
/// It takes the options of [`#[nvtx_range]`](nvtx_range). `?`, `return`, `break` and `continue`
/// pass through. A block that awaits gets a start/end range.
///
/// ```
/// let sum = range_core::nvtx_block!("sum", color = "green", { (1..=4).sum::<u8>() });
/// assert_eq!(sum, 10);
/// ```
pub use range_macros::nvtx_block;

/// Opens a range that closes at the end of the enclosing block.
///
/// It takes the options of [`#[nvtx_range]`](nvtx_range). With no name, it has the enclosing
/// function's. A push/pop range must not span an `.await`, so a future that holds one is not
/// `Send`: add `start_end` there.
///
/// ```
/// for step in 0..3 {
///     range_core::nvtx_scope!("step", payload = step);
///     println!("step {step}");
/// }
/// ```
pub use range_macros::nvtx_scope;

/// Starts a range that ends when its [`StartGuard`](crate::StartGuard) is dropped, on any thread.
///
/// It takes the options of [`#[nvtx_range]`](nvtx_range).
///
/// ```
/// let queued = range_core::nvtx_start!("queued");
/// std::thread::spawn(move || drop(queued)).join().unwrap();
/// ```
pub use range_macros::nvtx_start;

/// Marks an instant.
///
/// It takes those options of [`#[nvtx_range]`](nvtx_range) that need no duration.
///
/// ```
/// let (epoch, loss) = (3, 0.25);
/// range_core::nvtx_mark!("epoch {epoch} done", payload = loss);
/// ```
pub use range_macros::nvtx_mark;

/// Adds fields to the nearest range around it in a marked function, or to that of a guard.
///
/// They are written as in `fields(..)`, and evaluated only if that range went to a tool. A later
/// value replaces an earlier one of the same name. `crate = path` says where range-core is.
///
/// ```
/// use range_core::{nvtx_range, nvtx_record, nvtx_start};
///
/// #[nvtx_range]
/// fn query(sql: &str) -> Vec<u8> {
///     let rows = vec![1, 2, 3];
///     nvtx_record!(rows = rows.len(), status = "ok");
///     rows
/// }
///
/// let request = nvtx_start!("request");
/// let rows = query("select 1");
/// nvtx_record!(request; first = ?rows.first());
/// ```
pub use range_macros::nvtx_record;

/// Takes a sample of a counter, which a tool plots over time.
///
/// The name is written as a range's is, and the number is evaluated only while a tool listens. It
/// also takes `domain`, `when`, `skip_if`, `policy` and `crate`.
///
/// ```
/// let queue = vec![1, 2, 3];
/// range_core::nvtx_counter!("queue depth", queue.len(), domain = "server");
/// ```
pub use range_macros::nvtx_counter;

/// Declares documented ranges, for `id =` and `in_nvtx_range`.
///
/// Each is a static [`RangeId`](crate::RangeId) with a doc comment and a constant name. It may
/// have a `domain`, `category`, `color` and `crate`.
///
/// ```
/// use range_core::{nvtx_ids, nvtx_range};
///
/// nvtx_ids! {
///     /// Reads one row group from storage.
///     pub static READ = "read row group", domain = "io", color = "green";
/// }
///
/// #[nvtx_range(id = READ, payload = group)]
/// fn read(group: usize) {}
///
/// read(0);
/// ```
pub use range_macros::nvtx_ids;

/// Makes a type a [`Policy`](trait@crate::Policy).
///
/// With `#[policy(extends = Parent)]`, whatever skips the parent skips this too.
/// `#[policy(crate = path)]` says where range-core is, if it is renamed or re-exported.
///
/// ```
/// use range_core::{Policy, Seq};
///
/// #[derive(Policy)]
/// #[policy(extends = Seq)]
/// struct Pinned<'a>(&'a [u8]);
///
/// #[derive(Policy)]
/// #[policy(extends = P)]
/// struct WithArena<P: Policy>(P, Vec<u8>);
/// ```
pub use range_macros::Policy;
