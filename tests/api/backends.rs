use crate::{block_on, pause};
use range_core::backend::{Backend, Kind, Metadata, Token, Values, install};
use range_core::{nvtx_block, nvtx_mark, nvtx_range, nvtx_start};
use std::cell::Cell;
use std::sync::Mutex;
use std::thread::{self, ThreadId};

/// Logs its calls for the sites of this file, on the thread that made it.
struct Log {
    thread: ThreadId,
    token: u64,
    calls: Mutex<Vec<String>>,
}

impl Log {
    fn new(token: u64) -> &'static Self {
        Box::leak(Box::new(Self { thread: thread::current().id(), token, calls: Mutex::default() }))
    }

    fn add(&self, call: String) {
        self.calls.lock().unwrap().push(call);
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }
}

impl Backend for Log {
    type Site = &'static Metadata;

    fn register(&self, site: &'static Metadata) -> Option<Self::Site> {
        if site.category() == Some("announced") && Backend::is_listening(self) {
            self.add(format!("register {}", site.name()));
        }
        (site.module() == module_path!() && site.domain() != Some("never")).then_some(site)
    }

    fn is_listening(&self) -> bool {
        thread::current().id() == self.thread
    }

    fn begin(&self, site: &Self::Site, values: &Values<'_>) -> Token {
        let (name, args) = (values.name().unwrap_or(site.name()), Vec::from_iter(values.args()));
        self.add(format!("begin {name} {args:?} {:?}", values.payload()));
        Token(self.token)
    }

    fn end(&self, site: &Self::Site, token: Token) {
        assert_eq!(token, Token(self.token));
        self.add(format!("end {}", site.name()));
    }

    fn mark(&self, site: &Self::Site, _: &Values<'_>) {
        assert_eq!((site.kind(), site.file()), (Kind::Mark, file!()));
        self.add(format!("mark at {}", site.line()));
    }
}

#[test]
fn many_of_one_type_each_get_the_values_and_their_own_token() {
    let logs = [0, 1, u64::MAX, 0, 7, 1 << 62].map(Log::new);
    let _installed = logs.map(install);
    let (formatted, rows) = (Cell::new(0), 3);
    let once = || formatted.replace(formatted.get() + 1);
    nvtx_block!("load {rows}", args(rows, n = once()), payload = -1, {});
    for log in logs {
        let begin = r#"begin load 3 [("rows", "3"), ("n", "0")] Some(Signed(-1))"#;
        assert_eq!(log.take(), [begin, "end load {rows}"]);
    }
    assert_eq!(formatted.get(), 1);
}

#[test]
fn it_is_told_of_a_site_once_and_may_decline_it() {
    let log = Log::new(0);
    for _ in 0..3 {
        let _twice = (install(log), install(log));
        nvtx_mark!(
            "unwanted",
            domain = "never",
            category = "announced",
            when = {
                log.add("evaluated".into());
                true
            }
        );
        nvtx_mark!("wanted", category = "announced");
    }
    let mark = format!("mark at {}", line!() - 2);
    assert_eq!(log.take(), ["register unwanted", "register wanted", &mark, &mark, &mark]);
}

#[test]
fn a_range_ends_in_the_backends_that_it_began_in() {
    let [first, second] = [1, 2].map(Log::new);
    let installed = install(first);
    let range = nvtx_start!("range");
    let _second = (drop(installed), install(second));
    thread::spawn(|| drop(range)).join().unwrap();
    assert_eq!(first.take(), ["begin range [] None", "end range"]);
    assert!(second.take().is_empty());
}

#[test]
fn an_instantiation_ends_as_itself() {
    #[nvtx_range(generics)]
    fn sort<T>() {}
    let log = Log::new(0);
    let _installed = install(log);
    sort::<u8>();
    sort::<f32>();
    let ends = Vec::from_iter(log.take().into_iter().filter(|call| call.starts_with("end")));
    assert!(ends[0].ends_with("::sort<u8>") && ends[1].ends_with("::sort<f32>"), "{ends:?}");
}

#[test]
fn a_range_adds_at_most_32_bytes_to_a_future() {
    macro_rules! size {
        ($n:ident $(, $mark:meta)?) => {{
            $(#[$mark])?
            async fn future($n: u64) -> u64 {
                pause().await;
                $n
            }
            assert_eq!(block_on(future(1)), 1);
            size_of_val(&future(1))
        }};
    }
    let marked = [
        size!(n, nvtx_range),
        size!(n, nvtx_range("{n}", args(n), payload = n)),
        size!(n, nvtx_range(per_poll)),
        size!(n, nvtx_range("{n}", per_poll, args(n), payload = n)),
    ];
    assert!(marked.iter().all(|size| size - size!(n) <= 32), "{marked:?}, from {}", size!(n));
}

#[test]
fn one_that_panics_leaves_the_others_balanced() {
    struct Panics;
    impl Backend for Panics {
        type Site = &'static str;

        fn register(&self, metadata: &'static Metadata) -> Option<&'static str> {
            (metadata.domain() == Some("panics")).then(|| metadata.name())
        }

        fn is_listening(&self) -> bool {
            thread::current().name().is_some_and(|test| test.contains("one_that_panics"))
        }

        fn begin(&self, name: &&str, _: &Values<'_>) -> Token {
            assert_ne!(*name, "begin");
            Token(7)
        }

        fn end(&self, name: &&str, _: Token) {
            assert_ne!(*name, "end");
        }
    }
    let seen = range_trace::capture(|| {
        let _installed = install(&Panics);
        assert!(std::panic::catch_unwind(|| nvtx_block!("begin", domain = "panics", {})).is_err());
        assert!(std::panic::catch_unwind(|| nvtx_block!("end", domain = "panics", {})).is_err());
        nvtx_block!("after", {});
    });
    assert_eq!(seen.names(), ["begin", "end", "after"]);
    assert!(seen.ranges().iter().all(|range| range.is_closed && range.depth == 0));
}

#[test]
fn any_number_will_do_for_a_token() {
    for token in [0, 3, 0x6A09_E600_0000_0003, 0xEA09_E600_0000_0003, u64::MAX] {
        let log = Log::new(token);
        let _installed = install(log);
        nvtx_block!("any", {});
        assert_eq!(log.take(), ["begin any [] None", "end any"]);
    }
}

/// Logs the futures and links at the sites of one domain. Its tokens count up from `first`.
struct Follower {
    next: std::sync::atomic::AtomicU64,
    log: &'static Log,
}

impl Follower {
    fn new(first: u64) -> &'static Self {
        Box::leak(Box::new(Self { next: first.into(), log: Log::new(0) }))
    }

    fn add(&self, what: &str, site: &Metadata, values: &Values<'_>) -> Token {
        let token = self.next.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let [parent, future] = [values.parent(), values.future()].map(|link| link.map(|t| t.0));
        self.log.add(format!("{token}: {what} {} {parent:?} {future:?}", site.name()));
        Token(token)
    }
}

impl Backend for Follower {
    type Site = &'static Metadata;

    fn register(&self, site: &'static Metadata) -> Option<Self::Site> {
        (site.domain() == Some("followed")).then_some(site)
    }

    fn follows_futures(&self, _: &Self::Site) -> bool {
        true
    }

    fn begin_future(&self, site: &Self::Site, values: &Values<'_>) -> Token {
        self.add("future", site, values)
    }

    fn end_future(&self, _: &Self::Site, Token(token): Token) {
        self.log.add(format!("{token} is over"));
    }

    fn begin(&self, site: &Self::Site, values: &Values<'_>) -> Token {
        self.add("range", site, values)
    }

    fn end(&self, _: &Self::Site, _: Token) {}
}

#[test]
fn each_backend_gets_its_own_tokens_for_a_parent_and_a_future() {
    #[nvtx_range("task", domain = "followed", per_poll, parent = request)]
    async fn task(request: &range_core::StartGuard) {
        pause().await;
    }

    let followers = [100, 200].map(|first| (first, Follower::new(first)));
    let _installed = followers.map(|(_, follower)| install(follower));
    block_on(task(&nvtx_start!("request", domain = "followed")));
    for (request, follower) in followers {
        let future = request + 1;
        let poll = |token| format!("{token}: range task Some({request}) Some({future})");
        let expected = [
            format!("{request}: range request None None"),
            format!("{future}: future task Some({request}) None"),
            poll(future + 1),
            poll(future + 2),
            format!("{future} is over"),
        ];
        assert_eq!(follower.log.take(), expected);
    }
}

#[test]
fn the_polls_of_an_untracked_future_are_numbered_with_or_without_values() {
    struct Counter(Mutex<Vec<(u32, bool)>>);
    impl Backend for Counter {
        type Site = ();

        fn register(&self, site: &'static Metadata) -> Option<()> {
            (site.domain() == Some("untracked")).then_some(())
        }

        fn follows_futures(&self, (): &()) -> bool {
            true
        }

        fn begin_future(&self, (): &(), _: &Values<'_>) -> Token {
            Token::UNTRACKED
        }

        fn begin(&self, (): &(), values: &Values<'_>) -> Token {
            assert_eq!(values.future(), Some(Token::UNTRACKED));
            self.0.lock().unwrap().push((values.earlier_polls(), values.payload().is_some()));
            Token::default()
        }

        fn end(&self, (): &(), _: Token) {}
    }

    #[nvtx_range(domain = "untracked", per_poll)]
    async fn plain() {
        pause().await;
        // Another backend makes the site resolve its route again.
        let _other = install(Log::new(0));
        pause().await;
    }

    #[nvtx_range(domain = "untracked", per_poll, payload = 1)]
    async fn with_payload() {
        pause().await;
    }

    static COUNTER: Counter = Counter(Mutex::new(Vec::new()));
    let _installed = install(&COUNTER);
    block_on(plain());
    block_on(with_payload());
    let expected = [(0, false), (1, false), (2, false), (0, true), (1, true)];
    assert_eq!(*COUNTER.0.lock().unwrap(), expected);
}

#[test]
fn the_metadata_names_the_fields() {
    struct Names(Mutex<Vec<&'static [&'static str]>>);
    impl Backend for Names {
        type Site = ();

        fn register(&self, site: &'static Metadata) -> Option<()> {
            self.0.lock().unwrap().extend((site.name() == "named").then(|| site.field_names()));
            None
        }

        fn begin(&self, (): &(), _: &Values<'_>) -> Token {
            unreachable!()
        }

        fn end(&self, (): &(), _: Token) {}
    }

    static NAMES: Names = Names(Mutex::new(Vec::new()));
    let (_installed, rows) = (install(&NAMES), 3);
    nvtx_mark!("named", fields(rows, shape = ?(2, 3)), args(n = 1));
    assert_eq!(*NAMES.0.lock().unwrap(), [["rows", "shape"]]);
}
