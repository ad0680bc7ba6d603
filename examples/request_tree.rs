//! A backend of your own that follows requests through futures and threads, and prints the tree of each.

use range_core::backend::{self, Backend, Kind, Metadata, Token, Values};
use range_core::{nvtx_block, nvtx_range, nvtx_start};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Waker};

/// The parent of a call that is open, and the lines of its tree so far.
type Call = (Option<Token>, Vec<String>);

static OPEN: Mutex<BTreeMap<u64, Call>> = Mutex::new(BTreeMap::new());
static LAST: AtomicU64 = AtomicU64::new(0);
// The calls that this thread is inside, the innermost last. A poll stands for its future.
thread_local!(static STACK: RefCell<Vec<Token>> = const { RefCell::new(Vec::new()) });

struct RequestTrees;

impl Backend for RequestTrees {
    type Site = &'static Metadata;
    fn register(&self, site: &'static Metadata) -> Option<Self::Site> {
        Some(site)
    }
    fn follows_futures(&self, _: &Self::Site) -> bool {
        true
    }
    fn begin_future(&self, site: &Self::Site, values: &Values<'_>) -> Token {
        let parent = values.parent().or(STACK.with_borrow(|stack| stack.last().copied()));
        let (id, name) = (LAST.fetch_add(1, Relaxed) + 1, values.name().unwrap_or(site.name()));
        OPEN.lock().unwrap().insert(id, (parent, vec![name.into()]));
        Token(id)
    }
    fn end_future(&self, _: &Self::Site, Token(id): Token) {
        let mut open = OPEN.lock().unwrap();
        let Some((parent, lines)) = open.remove(&id) else { return };
        match parent.and_then(|parent| open.get_mut(&parent.0)) {
            Some((_, tree)) => tree.extend(lines.iter().map(|line| format!("  {line}"))),
            None => println!("{}", lines.join("\n")),
        }
    }
    // Any other range is like a future with one poll. A real poll gets the token zero, which ends nothing.
    fn begin(&self, site: &Self::Site, values: &Values<'_>) -> Token {
        let call = values.future().unwrap_or_else(|| self.begin_future(site, values));
        STACK.with_borrow_mut(|stack| stack.extend((site.kind() == Kind::PushPop).then_some(call)));
        if values.future().is_some() { Token(0) } else { call }
    }
    fn end(&self, site: &Self::Site, token: Token) {
        STACK.with_borrow_mut(|stack| stack.pop_if(|_| site.kind() == Kind::PushPop));
        self.end_future(site, token);
    }
}

#[nvtx_range("query", per_poll)]
async fn query() {
    let mut polls = [std::task::Poll::Pending, std::task::Poll::Ready(())].into_iter();
    std::future::poll_fn(|_| polls.next().unwrap()).await;
    nvtx_block!("decode", {});
}

#[nvtx_range("request {user}", per_poll)]
async fn handle(user: &str) {
    query().await;
    let reply = nvtx_start!("reply");
    std::thread::spawn(move || nvtx_block!("send", parent = reply, {})).join().unwrap();
}

fn main() {
    let _installed = backend::install(&RequestTrees);
    // The two requests take turns on one thread.
    let mut requests = Vec::from(["ann", "bob"].map(|user| Box::pin(handle(user))));
    let context = &mut Context::from_waker(Waker::noop());
    while !requests.is_empty() {
        requests.retain_mut(|request| request.as_mut().poll(context).is_pending());
    }
}
