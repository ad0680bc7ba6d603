//! A fuzz test. It checks that the macros never panic, and that the input which they accept expands
//! to valid syntax.

use crate::{derive, ids, inline, item, record};
use fastrand::Rng;
use proc_macro2::TokenStream;
use quote::quote;

const OPTIONS: &str = r##"name = n; "a"; "{n}"; "{self:?}"; args(n, m = 1 + 2); payload = n; when = a || b;
    domain = "d"; category = C; color = "red"; color = 1; skip_if = Seq; skip_if = [A, B];
    skip_if = const { N < 1 }; skip_if(P = u8, Self::A = [B, C<u8>]); skip_if = Ab::C;
    name = STEP; name = const { N }; name = concat!(1); policy = P; generics; per_poll; start_end; id = ID; metric = M;
    metric = [M, self.m]; exclude = X; fields(n, ?m, a = %b.c); sync; skip; crate = a::b"##;

const NOISE: &str = r##"name args payload color skip_if policy id crate extends self Self const async fn
    static r#type é _ = , , ; :: < > ! ? . & 'a # () [] {} (,) [,] (a=) "" "{" "}" "{}" "\0" "#é"
    "日本" b"x" c"x" 'c' -1 1e999 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF #[nvtx_range] #[cfg_attr()]"##;

const ITEMS: [&str; 10] = [
    "fn f(a: u8) -> Boxed { Box::pin(async { BODY }) }",
    "#[later] impl A { #[cfg_attr(a, nvtx_range(OPTIONS))] async fn f(&self, (a, _): B) { BODY } }",
    "pub fn f<P: ?Sized>(_: &P, (a, b): (u8, u8), c: impl A) -> u8 { #![inner] BODY }",
    "async unsafe fn f(self: Pin<&mut Self>, mut a: u8, ref b: u8) -> impl A { BODY }",
    "fn f<'async_trait>(&self) -> Boxed { Box::pin(async move { let _: () = { BODY }; }) }",
    "impl<P> A for B<P> { const C: u8 = 1; fn f() { BODY } }",
    "trait A { fn f(); fn g() { BODY } }",
    "mod m { fn f() { BODY } mod n; impl A {} }",
    "#[policy(OPTIONS)] struct S<T>(T);",
    "/** Docs. */ static ID = OPTIONS;",
];

const STATEMENTS: [&str; 10] = [
    "#[nvtx_range(OPTIONS)] let x = f().await;",
    "#[cfg_attr(a, nvtx_range(OPTIONS), b)] for x in y { g!(x); }",
    "let f = #[nvtx_range(OPTIONS)] async move { 1 };",
    "g(#[nvtx_range(OPTIONS)] |x| x, S { #[nvtx_range] a: 1 });",
    "#[nvtx_range(OPTIONS)] x += 1;",
    "nvtx_scope!(OPTIONS); #[nvtx_range(OPTIONS)] let x = m!(nvtx_record!(a));",
    "g(#[cfg_attr(a, nvtx_range(OPTIONS))] h(nvtx_record!(OPTIONS)));",
    "#[nvtx_range(OPTIONS)] m!(a);",
    "nvtx_block!(OPTIONS, { struct S; 1 });",
    "match x { #[nvtx_range(OPTIONS)] _ => return };",
];

fn pick<'a>(random: &mut Rng, from: impl Iterator<Item = &'a str>) -> &'a str {
    random.choice(Vec::from_iter(from)).unwrap()
}

fn options(random: &mut Rng) -> String {
    let option = |_| match random.u8(..6) {
        0 => Vec::from_iter((0..3).map(|_| pick(random, NOISE.split_whitespace()))).join(" "),
        _ => pick(random, OPTIONS.split(';')).into(),
    };
    Vec::from_iter((0..2).map(option)).join(", ")
}

fn lex(text: &str) -> TokenStream {
    text.parse().unwrap()
}

#[test]
fn random_options_and_items() {
    let mut accepted = 0;
    for seed in 0..5000 {
        let random = &mut Rng::with_seed(seed);
        let [item, statement] =
            [&ITEMS[..], &STATEMENTS].map(|from| pick(random, from.iter().copied()));
        let body = lex(&statement.replace("OPTIONS", &options(random)));
        let item =
            lex(&item.replace("BODY", &body.to_string()).replace("OPTIONS", &options(random)));
        let options = lex(&options(random));

        let expanded = item::expand(options.clone(), item.clone(), "");
        if !expanded.to_string().contains("compile_error") {
            accepted += 1;
            assert!(syn::parse2::<syn::File>(expanded.clone()).is_ok(), "seed {seed}: {expanded}");
        }

        let mut damaged = Vec::from_iter(item.clone());
        let at = random.usize(..damaged.len());
        damaged.splice(at..=at, lex(pick(random, NOISE.split_whitespace())));
        for item in [item, TokenStream::from_iter(damaged)] {
            item::expand(options.clone(), item.clone(), "");
            derive::expand(item.clone());
            ids::expand(item);
        }
        record::expand(quote!(guard; #options));
        for expand in [inline::block, inline::scope, inline::start, inline::mark, inline::counter] {
            expand(options.clone());
            expand(quote!(#options, { #body }));
        }
    }
    assert!(accepted > 500, "only {accepted} inputs were valid");
}
