//! What the marked `impl`, `trait` and `mod` blocks around a function pass on to it.

use crate::options::Options;
use crate::signature::Generics;
use proc_macro2::Ident;

#[derive(Clone, Default)]
pub struct Scope {
    /// The options of each mark, the nearest first.
    pub layers: Vec<Options>,
    /// The generics of the `impl` or `trait`, if the function is in one.
    pub generics: Option<Generics>,
    /// The generic parameters of every item in the containers that have a `skip_if(T = ..)`. They
    /// show whether such a `T` is a parameter that some members lack, or the name of a type.
    pub declared: Vec<Ident>,
    /// Whether another attribute macro may get the code after this macro.
    pub has_later_macro: bool,
}

impl Scope {
    /// The options of a function that has these generics, and perhaps a mark of its own.
    pub fn options_for(&self, own: Option<Options>, generics: &Generics) -> Options {
        let mut layers = self.layers.iter();
        let mut options =
            own.unwrap_or_else(|| layers.next().cloned().unwrap_or_default().passed_on());
        layers.for_each(|outer| options.inherit_from_container(outer));

        let in_scope = || self.generics.iter().chain([generics]);
        options.drop_inapplicable_skip_if(|word| match word == "Self" {
            true => self.generics.is_none(),
            false => {
                self.declared.contains(word)
                    && !in_scope().flat_map(Generics::names).any(|name| name == word)
            }
        });
        options
    }
}
