//! The options, which have the same grammar in every macro.
//!
//! A [`Key`] names one option, and [`Options`] holds the values of all the options of one mark or
//! macro call, including those that it inherits. A [`Form`](check::Form) is the kind of code or
//! macro that the options are on.
//!
//! [`parse`] reads the list of options, and leaves their values to [`name`], [`fields`],
//! [`skip_if`], [`color`] and [`value`]. [`check`] reports the options that don't suit the form, or
//! that conflict.

pub mod check;
mod color;
pub mod fields;
mod name;
pub mod parse;
mod skip_if;
mod value;

use crate::tokens::may_use;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, LitStr, Path, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Name,
    Args,
    Fields,
    Payload,
    When,
    Parent,
    Domain,
    Category,
    Color,
    SkipIf,
    Policy,
    Generics,
    Sync,
    PerPoll,
    StartEnd,
    Id,
    Metric,
    Exclude,
    Skip,
    Crate,
}

/// Each option with its spelling and an example.
const KEYS: [(Key, &str, &str); 20] = [
    (Key::Name, "name", "name = \"load\""),
    (Key::Args, "args", "args(rows = xs.len(), path)"),
    (Key::Fields, "fields", "fields(rows = xs.len(), path = ?path)"),
    (Key::Payload, "payload", "payload = xs.len()"),
    (Key::When, "when", "when = xs.len() > 1000"),
    (Key::Parent, "parent", "parent = request"),
    (Key::Domain, "domain", "domain = \"io\""),
    (Key::Category, "category", "category = \"read\""),
    (Key::Color, "color", "color = \"green\""),
    (Key::SkipIf, "skip_if", "skip_if = Seq` or `skip_if(T = f32)"),
    (Key::Policy, "policy", "policy = P"),
    (Key::Generics, "generics", "generics"),
    (Key::Sync, "sync", "sync"),
    (Key::PerPoll, "per_poll", "per_poll"),
    (Key::StartEnd, "start_end", "start_end"),
    (Key::Id, "id", "id = READ"),
    (Key::Metric, "metric", "metric = READ_TIME"),
    (Key::Exclude, "exclude", "exclude = WAIT_TIME"),
    (Key::Skip, "skip", "skip"),
    (Key::Crate, "crate", "crate = my_ranges"),
];

impl Key {
    fn spelling(self) -> &'static str {
        KEYS[self as usize].1
    }

    fn example(self) -> &'static str {
        KEYS[self as usize].2
    }
}

#[derive(Clone)]
pub enum Name {
    Literal(LitStr),
    /// A literal with `{captures}`.
    Template(LitStr),
    /// `concat!(..)` or `const { .. }`, which a static can evaluate.
    Constant(Expr),
    /// A path in capitals, or a `const { .. }` that may depend on generic parameters. It is a
    /// constant name if its type turns out to be `&str`.
    MaybeConstant(Expr),
    Display(Expr),
}

#[derive(Clone)]
pub struct Field {
    pub name: LitStr,
    pub format: Format,
    pub value: Expr,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Typed,
    Debug,
    Display,
}

#[derive(Clone)]
pub enum SkipIf {
    Policies(Vec<Type>),
    Const(Expr),
    /// `skip_if(B = NdArray, T = [f32, f64])`, which skips if every type is one of its list.
    Types(Vec<(Type, Vec<Type>)>),
}

/// Where the constant options that aren't given come from.
#[derive(Clone)]
pub enum Id {
    /// The range has the option `id =` itself.
    Own(Expr),
    /// The id of the enclosing function or block. Only its domain and category are inherited.
    Enclosing(Expr),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    PerPoll,
    StartEnd,
}

#[derive(Clone, Default)]
pub struct Options {
    /// The options that were written here, as opposed to inherited.
    given: Vec<(Key, Span)>,
    pub name: Option<Name>,
    pub args: Option<Vec<(Ident, Expr)>>,
    pub fields: Option<Vec<Field>>,
    pub payload: Option<Expr>,
    pub when: Option<Expr>,
    pub parent: Option<Expr>,
    pub domain: Option<Expr>,
    pub category: Option<Expr>,
    pub color: Option<Expr>,
    pub skip_if: Option<SkipIf>,
    pub policy: Option<Vec<Type>>,
    pub generics: bool,
    pub sync: bool,
    pub mode: Option<Mode>,
    pub id: Option<Id>,
    pub metrics: Option<Vec<Expr>>,
    pub exclude: Option<Expr>,
    pub skip: bool,
    pub krate: Option<Path>,
    /// The function's name as it is written, if a later macro may change that.
    pub function_name: Option<Ident>,
    /// Whether `payload` is the sample of a counter.
    pub is_counter: bool,
    /// Whether `nvtx_record!` may add fields to the range.
    pub may_record: bool,
}

impl Options {
    /// A container's options, for a member that has no mark of its own. They all count as
    /// inherited.
    pub fn passed_on(self) -> Self {
        Self { given: Vec::new(), ..self }
    }

    /// The span of the option `key`, if it was written here and not inherited.
    pub fn given(&self, key: Key) -> Option<Span> {
        self.given.iter().find(|given| given.0 == key).map(|given| given.1)
    }

    /// Inherits the options that are not set here from a marked container around this item. `skip`
    /// is not inherited: only the nearest mark says whether there is a range.
    pub fn inherit_from_container(&mut self, outer: &Self) {
        self.inherit_from_enclosing(outer);
        fill(&mut self.args, &outer.args);
        fill(&mut self.fields, &outer.fields);
        self.sync |= outer.sync;
        fill(&mut self.payload, &outer.payload);
        fill(&mut self.when, &outer.when);
        fill(&mut self.parent, &outer.parent);
        fill(&mut self.mode, &outer.mode);
        if self.id.is_none() {
            fill(&mut self.color, &outer.color);
            self.generics |= outer.generics && self.name.is_none();
        }
        if !self.skip {
            fill(&mut self.metrics, &outer.metrics);
            fill(&mut self.exclude, &outer.exclude);
        }
    }

    /// Inherits the options that are not set here from the marked function or block around this
    /// block.
    pub fn inherit_from_enclosing(&mut self, outer: &Self) {
        fill(&mut self.skip_if, &outer.skip_if);
        fill(&mut self.policy, &outer.policy);
        fill(&mut self.krate, &outer.krate);
        fill(&mut self.function_name, &outer.function_name);
        if self.id.is_none() {
            fill(&mut self.domain, &outer.domain);
            fill(&mut self.category, &outer.category);
            if let Some(Id::Own(id) | Id::Enclosing(id)) = &outer.id {
                self.id = Some(Id::Enclosing(id.clone()));
            }
        }
    }

    /// Drops an inherited `skip_if(B = ..)` if it names a generic parameter, such as `B`, that this
    /// function lacks. The function then keeps its range.
    pub fn drop_inapplicable_skip_if(&mut self, is_missing: impl Fn(&Ident) -> bool) {
        if let (Some(SkipIf::Types(conditions)), None) = (&self.skip_if, self.given(Key::SkipIf)) {
            let types = conditions.iter().flat_map(|(ty, list)| list.iter().chain([ty]));
            if types.into_iter().any(|ty| any_path_root(ty, &is_missing)) {
                self.skip_if = None;
            }
        }
    }

    /// Whether an option that is evaluated at run time may use `variable`.
    pub fn mentions(&self, variable: &Ident) -> bool {
        let Self { payload, when, parent, exclude, .. } = self;
        let name = self.name.as_ref().map(|name| match name {
            Name::Literal(_) | Name::Constant(_) => quote!(),
            Name::Template(literal) => quote!(#literal),
            Name::MaybeConstant(expr) | Name::Display(expr) => quote!(#expr),
        });
        let args = self.args.iter().flatten().map(|(_, value)| value);
        let fields = self.fields.iter().flatten().map(|field| &field.value);
        let values = args.chain(fields).chain(self.metrics.iter().flatten());
        may_use(quote!(#name, #payload, #when, #parent, #exclude, #(#values),*), variable)
    }

    /// The path of range-core.
    pub fn root(&self, span: Span) -> TokenStream {
        match &self.krate {
            Some(path) => quote_spanned!(span=> #path),
            None => quote_spanned!(span=> ::range_core),
        }
    }

    /// The path of range-core's module for generated code.
    pub fn private(&self, span: Span) -> TokenStream {
        let root = self.root(span);
        quote_spanned!(span=> #root::__private)
    }
}

/// Whether a path in `ty` starts with a word that passes `test`, as `B::Device` does with `B`.
fn any_path_root(ty: &Type, test: &impl Fn(&Ident) -> bool) -> bool {
    struct Roots(Vec<Ident>);

    impl VisitMut for Roots {
        fn visit_path_mut(&mut self, path: &mut Path) {
            let root = path.segments.first().filter(|_| path.leading_colon.is_none());
            self.0.extend(root.map(|root| root.ident.clone()));
            visit_mut::visit_path_mut(self, path);
        }
    }

    let mut roots = Roots(Vec::new());
    roots.visit_type_mut(&mut ty.clone());
    roots.0.iter().any(test)
}

fn fill<T: Clone>(own: &mut Option<T>, outer: &Option<T>) {
    if own.is_none() {
        own.clone_from(outer);
    }
}
