//! What is known at each point of the walk through a body.

use super::wrap::Position;
use crate::awaits::Context;
use crate::errors::Errors;
use crate::nearest::Nearest;
use crate::options::Options;
use crate::policies::Candidates;

pub struct Nested<'a> {
    /// The options of the nearest marked function or block.
    pub enclosing: Options,
    pub candidates: &'a Candidates,
    pub context: Context,
    pub errors: &'a mut Errors,
    /// Whether this is a method that async-trait has rewritten, in which `self` is called `__self`.
    pub renames_self: bool,
    /// The range that `nvtx_record!` adds to here.
    pub nearest: Option<Nearest>,
    /// The position of the expressions directly inside the one being visited.
    pub(super) operands: Position,
    /// How many guards have been made so far. The count gives each guard's variables unique names.
    pub(super) guards: usize,
}

impl<'a> Nested<'a> {
    pub fn new(
        enclosing: &Options,
        candidates: &'a Candidates,
        context: Context,
        errors: &'a mut Errors,
    ) -> Self {
        Self {
            enclosing: enclosing.clone(),
            candidates,
            context,
            errors,
            renames_self: false,
            nearest: None,
            operands: Position::Operand,
            guards: 0,
        }
    }
}
