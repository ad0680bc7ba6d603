//! Re-exports the macros of range-macros. They are documented here because their examples need this
//! crate in order to run.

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
/// A function's by-value arguments are dropped after its range has ended, as in C++ and with `tracing`.
///
/// Write `#[nvtx_range]` above any other attribute macro. It then sees the code as written, and
/// leaves no attribute behind for the other macro to handle.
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
/// | `parent = guard` | Lazy: in a report, the range is a child of this [`StartGuard`](crate::StartGuard), on any thread. |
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
/// | `exclude = M` | Subtracts from `metric` the time that this thread spends in `M` meanwhile. |
/// | `skip` | This item has no range of its own. |
/// | `crate = path` | Where range-core is, if it is renamed or re-exported. |
///
/// Lazy options borrow what they use until the range opens. They can't move it, or use `?`,
/// `return` or `.await`. Marked functions that they call open no range. A panic in a lazy option
/// propagates, and leaves no range open. The options run in a closure, so `Location::caller()` in
/// them doesn't see `#[track_caller]`. A marked closure or async block captures the variables that
/// its options use.
///
/// A formatted name and each arg are cut at 4,096 bytes and then end in `…`. The same limit applies
/// to the combined text that NVTX gets for the name and its args. A `Display` or `Debug` impl that
/// writes past the limit gets an error only after another megabyte. A NUL becomes U+FFFD.
///
/// # Fields
///
/// | Value | Is kept as |
/// |---|---|
/// | An integer, a float or a `bool` | That type, in 64 bits. A 128-bit integer that doesn't fit becomes a float. |
/// | A string, a `char` or `format_args!(..)` | Text |
/// | A slice, array or `Vec` of integers of up to 64 bits | A list |
/// | A reference or smart pointer to any of those | What it points to |
/// | `?value`, `%value` | Its `Debug` or `Display` text |
///
/// A macro takes at most 32 fields. Text is cut at 4,096 bytes, and then ends in `…`. A list of
/// over 200 integers becomes text, as in `[0, 1, … 900 more]`. Under NVTX the fields of one event
/// share 52 KB, so with more than 12 fields, text is cut sooner.
///
/// If a field and an arg have the same name, range-trace keeps the field.
///
/// # Marks inside a function
///
/// Stable Rust allows no attribute macro on a statement, so the function's own attribute expands
/// the marks inside it. The function must therefore be marked, if only with `skip`. Inner marks are
/// recognised by the name `nvtx_range`, also inside `cfg_attr`. The attribute can't see into the
/// arguments of other macros, so a function that a macro generates gets no range from its `impl`. A
/// bare variable, field or index inside a larger expression can't be marked, because the mark would
/// copy its value.
///
/// # Constant names
///
/// | `name =` | In the catalog | Under a tool |
/// |---|---|---|
/// | `concat!(..)`, `stringify!(..)`, `env!(..)`, `const { .. }` | Its value | Costs what a literal does |
/// | A `&str` constant or static of a module, in capitals | Its value | A comparison for each call |
/// | Another `&str` in capitals: `T::NAME`, `Self::NAME`, a function's own constant | `{T :: NAME}` | A lookup for each call |
///
/// A macro can't tell a constant from a generic parameter by its name. So `const { STEP }` is
/// treated as `STEP`, and a longer block with a word that could be a parameter, as in
/// `const { pick(KIND) }`, belongs to the last row. Write `self::KIND` to keep such a block in the
/// first row. For a `static mut`, write `name = &NAME`, which is formatted for each call.
///
/// # Inheritance
///
/// - Functions inherit every option of a marked `impl`, `trait` or `mod`, which are called
///   *containers*. Where two marks set an option, the nearer mark wins, and the function still gets
///   one range. The names in an inherited option are looked up inside each function, so a `mod`
///   must import them. It must import `nvtx_range` too if its members have marks.
/// - A `skip` on a container holds for the members that have no attribute of their own.
/// - Marked blocks, and `nvtx_block!` in a marked function, inherit `domain`, `category` and
///   `skip_if`. `nvtx_scope!`, `nvtx_start!` and `nvtx_mark!` inherit nothing, and a block that is
///   marked through `cfg_attr` passes nothing on to the blocks inside it.
///
/// # The default name
///
/// The default name is the path of the function, also for a block or macro inside the function.
/// Nsight merges ranges by name, so the name keeps an impl's concrete type arguments, and leaves
/// out its generic parameters.
///
/// | Function | Name |
/// |---|---|
/// | `fn load` in `app::io` | `app::io::load` |
/// | `impl<T> Model<T>` | `app::Model::forward` |
/// | `impl Model<f32>` | `app::Model<f32>::forward` |
/// | `impl<T> Layer for Model<T>` | `<app::Model as app::Layer>::forward` |
/// | a default method of `Layer` | `app::Layer::forward` |
///
/// Two functions of one name in different blocks of the same function share a path, and so a name.
///
/// # `skip_if` with policies
///
/// A function's policies are those of its type parameters, arguments and receiver that are known to
/// be a `Policy`, also through a supertrait or as `impl Trait`. For a `&dyn Executor`, the concrete
/// policy decides at run time, at the cost of one virtual call.
///
/// An attribute on an `impl` also searches the impl's parameters. **An attribute on a method can't
/// see them**, and `nvtx_scope!`, `nvtx_start!` and `nvtx_mark!` see no signature at all. In those
/// places, name the policy with `policy =`. That option also picks the policies to compare when a
/// signature has several.
///
/// `skip_if` on a function with no policy is a compile error. If the option is inherited from an
/// `impl` or `mod`, such a function keeps its range instead.
///
/// A receiver, an argument whose type is spelt with `impl` or `dyn`, and the arguments of a
/// function with a `?Sized` parameter are examined by value instead of by type. So lints count them
/// as used. A marked closure that inherits `skip_if` in such a function captures the result of that
/// examination, and therefore doesn't coerce to a `fn` pointer. A `dyn` policy behind a type alias
/// is not found.
///
/// # `skip_if` with any type
///
/// - `skip_if(T = ..)` works in every form, and removes the range as completely as a policy does.
/// - The left side is any type in scope: `B::Device`, `Self`, or a parameter of the enclosing `impl`.
/// - Types are compared whole, lifetimes aside. `&NdArray` and `NdArray<f64>` are not `NdArray`.
/// - Brackets are a list, so write a slice as `[[u8]]`.
/// - If the option is inherited from a container, a member that lacks the type parameter keeps its
///   range. At least one member must have the parameter, or its name is taken for the name of a
///   type. A member that has the parameter must also have the bound that `B::Device` needs.
///
/// # A function that returns a future
///
/// | Its result | Its range |
/// |---|---|
/// | An async block, bare or boxed, with nothing before it | As for an `async fn`, but lazy options are evaluated at the call |
/// | An async block after other statements, or in a branch, `Ok` or `Some` | Start/end, from the call until the block completes or is dropped. With `per_poll`, the block's polls alone. |
/// | Any other future, or a block that has its own mark | Around the call. For the future, use `.in_nvtx_range(&ID)`. |
///
/// A `metric` times the call alone, without the future, if it has an `exclude`, or if it comes from
/// an argument that the async block might not capture otherwise.
///
/// # Blocks that await
///
/// A marked block gets a start/end range if it has an `.await` of its own. An `.await` in a nested
/// async block or closure doesn't count. In a marked async function, a block also gets a start/end
/// range if it calls a macro that could hide an `.await`, which is any macro but the standard
/// library's common ones. For an `nvtx_scope!` in such a function, the same rules apply to the rest
/// of its block.
///
/// Outside a marked function, `nvtx_block!` and `nvtx_scope!` look for `.await` and for macros such
/// as `join!` and `select!`. To do so, `nvtx_scope!` reads its source file. Add `start_end` if
/// another macro hides the `.await`, or if the `nvtx_scope!` is in a `macro_rules!` and the
/// `.await` is not. Without `start_end` the future is not `Send`, and on a single-threaded executor
/// Nsight nests its range with those of other tasks.
///
/// # What `per_poll` can't keep
///
/// `per_poll` rewrites `async fn f() -> T` to `fn f() -> impl Future<Output = T>`. Drop order, size
/// and coercions stay the same, but:
///
/// - Lazy options and `metric` are evaluated once, at the call, and every poll shows those values.
///   If no tool listened at the call, polls show only the name or its template, and have no range
///   at all if there is a `when`.
/// - Options see arguments that have plain names, not the bindings in a pattern. A `metric` in an
///   argument that the future owns, such as a field of `self` by value, must be an `Arc<Metric>`.
/// - While a tool listens, a formatted name or `args` costs one allocation for each call. While
///   range-trace listens, every call allocates.
/// - With `impl Trait` in the return type, a returned closure needs its argument types written out.
///
/// If the mark is above another attribute macro, which may need an `async fn`, the function stays
/// an `async fn` and awaits the wrapped body. The options are then evaluated at the first poll, and
/// the future holds its arguments twice. Any part of an argument that a pattern leaves unbound, as
/// with `_`, is dropped after the other arguments. Below `#[tokio::main]`, `per_poll` wraps the
/// async block that the body starts with.
///
/// With async-trait, `format_args!` in an option can't capture `{self}`, though a name such as
/// `"{self}"` can.
///
/// # Beside other macros
///
/// | Macro | With the mark outermost | With the mark below it |
/// |---|---|---|
/// | async-trait, alone or with `tracing::instrument` | Works | Works. Below `instrument`, options can't see the bindings in an argument's pattern. |
/// | async-trait with `fastrace::trace` | | Works |
/// | async-recursion | Works | Works |
/// | `tracing::instrument` | Works | Works |
/// | `tokio::main` | A start/end range, or `per_poll` | A push/pop range that includes the runtime's start, or `per_poll` |
/// | rstest | Works | It copies the mark onto each case, where options can't see the arguments. |
/// | mockall | Works, and the mock has no ranges | |
/// | pin-project's `pinned_drop`, bon, multiversion, salsa | Works, with the function's name as written | |
/// | cubecl's `cube` | A marked container leaves it alone | |
/// | wasm-bindgen, enum_dispatch, easy-ext, trait-variant | Works | |
///
/// An empty cell is a combination that is not tested. A marked container also leaves alone an item
/// with `kernel`, `device`, `cuda_module`, `gpu_only` or `spirv` on it, and an
/// `extern "ptx-kernel"` function.
///
/// - Functions that a macro generates get no range from a container around the macro's call. Put the
///   mark in the macro.
/// - An outermost mark times the body as written, and not what a later macro puts around it. So the
///   range doesn't cover a cache hit of `#[cached]`, or the wait of `#[serial]`. To time those too,
///   put the mark below the other macro.
/// - An outermost mark goes by the signature as written. Put it below a macro that adds or removes
///   `async` or `const`, or that fills in a template: maybe-async, async-generic, const_fn, duplicate.
/// - A macro that makes tests of a function, such as test-case, may move a mark below it onto them.
/// - A mark below a macro that renames the function shows the new name. So does an `nvtx_scope!` or
///   `nvtx_mark!` with no name of its own in such a function.
/// - A container recognises its members' marks by the name `nvtx_range`, and by the name that its
///   own mark was written with. A member's mark under any other name adds a second range.
/// - Syntax that the macros don't know, such as a `gen` block, doesn't cause any range to be lost.
///   In a statement with such syntax, a mark can go on the whole statement or inside one of its
///   blocks. A mark anywhere else in that statement is an error.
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
/// It takes the options of [`#[nvtx_range]`](nvtx_range). The default name is that of the enclosing
/// function. The range is start/end if the rest of its block awaits, and otherwise push/pop.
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

/// Adds fields to the nearest enclosing range in a marked function, or to the range of a guard.
///
/// The fields are written as in `fields(..)`, and are evaluated only if that range went to a tool.
/// A later value replaces an earlier one of the same name. `crate = path` says where range-core is.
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
///
/// - The *nearest* range is found in the source, not on the call stack: it is that of a marked
///   block or statement, `nvtx_block!`, `nvtx_scope!`, or the function. Under `per_poll` it is the
///   poll in progress, and a report shows the fields on the whole call. If that range is skipped,
///   the values are discarded.
/// - A closure or async block that contains `nvtx_record!` borrows the range. So it can't outlive
///   the function, and on a push/pop range it is not `Send`. To avoid that, mark the closure or
///   block, which gives it a range of its own.
/// - The function's attribute finds `nvtx_record!` by its name, so the macro can't be renamed or
///   hidden in another `macro_rules!`.
pub use range_macros::nvtx_record;

/// Takes a sample of a counter, which a tool plots over time.
///
/// The name is written like that of a range, and the number is evaluated only while a tool listens.
/// The macro also takes `domain`, `when`, `skip_if`, `policy` and `crate`.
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
/// With `#[policy(extends = Parent)]`, a `skip_if` that names the parent also skips this policy.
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
///
/// - `extends` is transitive.
/// - A reference, `Box`, `Rc` or `Arc` of a sized policy counts as that policy. The last three need
///   the `std` feature.
/// - A policy's identity is its declaration, not its arguments. So `skip_if` can't name a policy that
///   has type or const parameters: give it a parent to extend, and name that.
pub use range_macros::Policy;
