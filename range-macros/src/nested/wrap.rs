//! Puts a guard on a statement or expression without changing when its temporaries drop.
//!
//! ```text
//! #[nvtx_range] { a; b }            { let guard = ..; a; b }
//! #[nvtx_range] f(x);               { let guard = ..; f(x); }
//! #[nvtx_range] let x = &f();       let guard = ..; let x = &f(); guard.end();
//! g(#[nvtx_range] f().as_str())     g(end_after(.., f().as_str()))
//! #[nvtx_range] |x| x + 1           |x| { let guard = ..; x + 1 }
//! ```

use crate::attrs::cfgs;
use crate::body::prepend;
use crate::grouping::attrs_of;
use crate::marks::take_marks;
use crate::nearest::Nearest;
use crate::tokens::is_named;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{AttrStyle, Attribute, Block, Expr, ExprBlock, ExprMacro, Ident, Stmt, token};

/// Where an expression is, which decides how long its temporaries live.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    /// Before a semicolon.
    Statement,
    /// The value of a block, closure or match arm, whose temporaries a block doesn't affect.
    Tail,
    /// Inside a larger expression, whose temporaries outlive it.
    Operand,
    /// In the value of a `let`, where a borrowed temporary lives as long as the variable.
    Extended,
}

impl Position {
    /// The position of the operands of `expr`, given that `expr` itself is at position `self`.
    pub fn inside(self, expr: &Expr) -> Self {
        use Expr::{Array, Cast, Paren, Reference, Struct, Tuple};
        match (self, expr) {
            (
                Self::Extended,
                Array(_) | Cast(_) | Paren(_) | Reference(_) | Struct(_) | Tuple(_),
            ) => self,
            _ => Self::Operand,
        }
    }
}

pub fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Paren(inner) => is_place(&inner.expr),
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)),
        _ => matches!(expr, Expr::Field(_) | Expr::Index(_) | Expr::Path(_)),
    }
}

/// The guard of one mark, both as a single `value` and as `statements`. The marked code's position
/// decides which of the two is used.
pub struct Placed {
    /// A variable for the `value`.
    pub local: Ident,
    pub value: TokenStream,
    pub statements: Vec<TokenStream>,
    /// The condition under which the `value` holds anything, if `skip_if` decides that.
    pub is_on: Option<TokenStream>,
    pub is_per_poll: bool,
    /// The span of the mark, which has the user's edition.
    pub span: Span,
    /// How an `nvtx_record!` inside the marked code refers to the range, if there is such a call.
    pub nearest: Option<Nearest>,
    /// For a mark in a `cfg_attr`: its condition, and the range to record on if that fails.
    pub left_out: Option<(TokenStream, TokenStream)>,
}

impl Placed {
    fn binding(&self) -> TokenStream {
        self.if_marked(&self.statements, &quote!())
    }

    /// Puts `statements` under the mark's condition, and all of them under `cfgs`.
    fn if_marked(&self, statements: &[TokenStream], cfgs: &TokenStream) -> TokenStream {
        let Some((condition, outer)) = &self.left_out else { return quote!(#(#cfgs #statements)*) };
        let target = self.nearest.as_ref().and_then(Nearest::target).into_iter();
        quote! {
            #(#cfgs #[cfg(#condition)] #statements)*
            #(#cfgs #[cfg(not(#condition))] let #target = &#outer;)*
        }
    }

    fn value(&self) -> TokenStream {
        let Self { local, value, .. } = self;
        let Some((condition, _)) = &self.left_out else { return value.clone() };
        quote!({
            #[cfg(#condition)]
            let #local = #value;
            #[cfg(not(#condition))]
            let #local = ();
            #local
        })
    }
}

fn block_expr(attrs: Vec<Attribute>, span: Span, contents: TokenStream) -> Expr {
    let stmts = vec![Stmt::Expr(Expr::Verbatim(contents), None)];
    let block = Block { brace_token: token::Brace(span), stmts };
    Expr::Block(ExprBlock { attrs, label: None, block })
}

pub fn with_attrs(attrs: &[Attribute], block: proc_macro2::Group) -> Expr {
    block_expr(attrs.to_vec(), block.span(), block.stream())
}

pub fn expr(expr: &mut Expr, guard: &Placed, position: Position, private: &TokenStream) {
    let binding = guard.binding();
    let value = guard.value();
    match expr {
        Expr::Closure(closure) => {
            return self::expr(&mut closure.body, guard, Position::Tail, private);
        }
        Expr::Async(future) if !guard.is_per_poll => return prepend(&mut future.block, &binding),
        Expr::Block(ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
            return prepend(block, &binding);
        }
        _ => {}
    }
    // `cfg` and lint levels must cover the guard too.
    let is_outer = |attr: &mut Attribute| matches!(attr.style, AttrStyle::Outer);
    let attrs =
        attrs_of(expr).map(|attrs| attrs.extract_if(.., is_outer).collect()).unwrap_or_default();
    let has_no_value = matches!(
        expr,
        Expr::Break(_)
            | Expr::Continue(_)
            | Expr::ForLoop(_)
            | Expr::Loop(_)
            | Expr::Return(_)
            | Expr::While(_)
    );
    let call = |function| {
        let attrs: &Vec<_> = &attrs;
        // Parentheses around an argument would trigger the `unused_parens` lint.
        let expr = if let Expr::Paren(inner) = &*expr { &inner.expr } else { &*expr };
        Expr::Verbatim(quote!(#(#attrs)* #private::#function(#value, #expr)))
    };
    *expr = match position {
        _ if guard.is_per_poll => call(quote!(around_polls)),
        Position::Operand | Position::Extended
            if position.inside(expr) == Position::Operand
                && !has_no_value
                && guard.nearest.is_none() =>
        {
            call(quote!(End::end_after))
        }
        _ => {
            let semicolon = (position == Position::Statement).then(token::Semi::default);
            let statement = Stmt::Expr(expr.clone(), semicolon);
            block_expr(attrs, guard.span, quote!(#binding #statement))
        }
    };
}

pub fn declaration(
    statement: &impl ToTokens,
    attrs: &[Attribute],
    guards: &[Placed],
    private: &TokenStream,
) -> TokenStream {
    let cfgs = cfgs(attrs);
    guards.iter().rfold(statement.to_token_stream(), |inner, guard| {
        let local = &guard.local;
        let value = guard.value();
        let Some(target) =
            guard.nearest.as_ref().and_then(|nearest| nearest.bind(&quote!(#local.0)))
        else {
            return quote!(#cfgs let #local = #value; #inner #cfgs #private::End::end(#local););
        };
        let stand_in = format_ident!("{local}_stand_in", span = local.span());
        let lend = quote!(#cfgs let (#local, #stand_in) = #private::lend(#value););
        let (Some(condition), Some(name)) =
            (&guard.is_on, guard.nearest.as_ref().and_then(Nearest::target))
        else {
            let target = guard.if_marked(&[target], &cfgs);
            return quote!(#lend #target #inner #cfgs #stand_in.end(#local););
        };
        // rustc can't tell that a `Lent` guard is empty when the range is skipped, so the condition
        // is kept in a separate variable.
        let is_on = format_ident!("{local}_is_on", span = local.span());
        quote! {
            #cfgs let #is_on = #condition;
            #lend
            #cfgs let #name = &#private::Skippable { is_on: #is_on, range: &#local.0 };
            #inner
            #cfgs #stand_in.end_if(#is_on, #local);
        }
    })
}

/// Puts guards on a statement that syn can't parse. Without a semicolon, the statement declares
/// nothing and may be its block's value, so it is wrapped in a block.
pub fn unparsed(
    code: TokenStream,
    attrs: &[Attribute],
    guards: &[Placed],
    has_semicolon: bool,
    private: &TokenStream,
) -> TokenStream {
    let Some(outermost) = guards.first().filter(|_| !has_semicolon) else {
        return declaration(&quote!(#(#attrs)* #code), attrs, guards, private);
    };
    let bindings = guards.iter().map(Placed::binding);
    block_expr(attrs.to_vec(), outermost.span, quote!(#(#bindings)* #code)).into_token_stream()
}

/// Moves marks from the node that Rust's grammar attaches them to, to the code that the user meant
/// to mark.
pub fn normalize(statement: &mut Stmt) {
    if let Stmt::Macro(call) = statement {
        let declares_nothing =
            ["nvtx_block", "panic", "todo", "unimplemented", "unreachable", "bail"];
        if call.semi_token.is_none()
            || declares_nothing.iter().any(|name| is_named(&call.mac.path, name))
        {
            let expr = Expr::Macro(ExprMacro { attrs: call.attrs.clone(), mac: call.mac.clone() });
            *statement = Stmt::Expr(expr, call.semi_token);
        }
    }
    match statement {
        Stmt::Expr(expr, _) => lift_marks(expr),
        // A mark on the value moves to the whole `let`, so that the value's temporaries keep their
        // extended lifetimes.
        Stmt::Local(syn::Local { attrs, init: Some(init), .. }) => {
            lift_marks(&mut init.expr);
            if !matches!(*init.expr, Expr::Async(_) | Expr::Block(_) | Expr::Closure(_)) {
                attrs.extend(attrs_of(&mut init.expr).into_iter().flat_map(take_marking_attrs));
            }
        }
        _ => {}
    }
}

/// Moves marks from the left operand to the whole expression. In `#[nvtx_range] total += f()`, the
/// grammar attaches the attribute to `total` alone.
fn lift_marks(expr: &mut Expr) {
    let left = match expr {
        Expr::Assign(syn::ExprAssign { left, .. })
        | Expr::Binary(syn::ExprBinary { left, .. })
        | Expr::Cast(syn::ExprCast { expr: left, .. }) => left,
        _ => return,
    };
    lift_marks(left);
    if let Some(attrs) = attrs_of(left).filter(|attrs| !take_marks(&mut attrs.to_vec()).is_empty())
    {
        let mut attrs = std::mem::take(attrs);
        attrs_of(expr).into_iter().for_each(|own| own.append(&mut attrs));
    }
}

pub fn move_marks(attrs: &mut Vec<Attribute>, to: &mut Expr) {
    if let Some(own) = attrs_of(to) {
        own.splice(..0, take_marking_attrs(attrs));
    }
}

fn take_marking_attrs(attrs: &mut Vec<Attribute>) -> Vec<Attribute> {
    attrs.extract_if(.., |attr| !take_marks(&mut vec![attr.clone()]).is_empty()).collect()
}
