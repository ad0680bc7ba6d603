//! The program of `scripts/bench server`. Each feature gives its functions one recorder's attribute.
//!
//! With no argument it is an axum server, which prints its port and ends with its input. With a number,
//! 32 tasks each make that many calls of a handler that only yields, and it prints their seconds.

use axum::extract::Path;
use axum::{Json, Router, routing};
use serde_json::{Value, json};
use std::time::Instant;
use std::{env, io};

#[cfg(feature = "ours")]
use range_trace as _;

macro_rules! recorded {
    ($(async fn $name:ident $parameters:tt -> $output:ty $body:block)*) => {$(
        #[cfg_attr(feature = "ours", range_core::nvtx_range(per_poll))]
        #[cfg_attr(feature = "chrome", tracing::instrument(skip_all))]
        #[cfg_attr(feature = "fastrace", fastrace::trace)]
        async fn $name $parameters -> $output $body
    )*};
}

recorded! {
    async fn query(user: u64) -> u64 {
        tokio::task::yield_now().await;
        user
    }

    async fn render(user: u64) -> Value {
        json!({ "user": user, "orders": Vec::from_iter((0..10).map(|id| json!({ "id": id }))) })
    }

    async fn handle(user: u64) -> Value {
        render(query(user).await).await
    }

    async fn empty(user: u64) -> u64 {
        query(user).await
    }
}

/// fastrace records only under a root span.
fn request<F: Future>(future: F) -> impl Future<Output = F::Output> {
    #[cfg(feature = "fastrace")]
    let future = {
        use fastrace::prelude::{Span, SpanContext};
        fastrace::future::FutureExt::in_span(future, Span::root("request", SpanContext::random()))
    };
    future
}

fn serve() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.spawn(async {
        let get = routing::get(async |Path(user)| Json(request(handle(user)).await));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        println!("{}", listener.local_addr().unwrap().port());
        axum::serve(listener, Router::new().route("/{user}", get)).await.unwrap();
    });
    io::copy(&mut io::stdin(), &mut io::sink()).unwrap();
}

fn call_empty_handlers(calls: u64) {
    let start = Instant::now();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let client = async move || {
            for user in 0..calls {
                std::hint::black_box(request(empty(user)).await);
            }
        };
        for client in [(); 32].map(|()| tokio::spawn(async move { client().await })) {
            client.await.unwrap();
        }
    });
    println!("{}", start.elapsed().as_secs_f64());
}

fn main() {
    #[cfg(feature = "chrome")]
    let _flush = {
        use tracing_subscriber::prelude::*;
        let (layer, flush) = tracing_chrome::ChromeLayerBuilder::new().file("trace").build();
        tracing_subscriber::registry().with(layer).init();
        flush
    };
    #[cfg(feature = "fastrace")]
    {
        struct Discard;
        impl fastrace::collector::Reporter for Discard {
            fn report(&mut self, _: Vec<fastrace::collector::SpanRecord>) {}
        }
        fastrace::set_reporter(Discard, Default::default());
    }
    match env::args().nth(1) {
        Some(calls) => call_empty_handlers(calls.parse().unwrap()),
        None => serve(),
    }
}
