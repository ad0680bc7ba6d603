//! What a crate declares, from which one can tell whether a call leads to one of its own functions.

use super::calls::{Call, Owner};
use super::functions::Function;
use super::tokens::{for_each_tail, has_any, is_punct, is_word};
use proc_macro2::{Delimiter, Spacing, TokenTree};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Names {
    /// The functions that can have a mark, and those of them that take `self`.
    pub functions: HashSet<String>,
    methods: HashSet<String>,
    /// The types, traits and modules.
    owners: HashSet<String>,
    pub macros: HashSet<String>,
    pub macros_with_statics: HashSet<String>,
    /// The functions that are named somewhere without being called, and so may be called through a pointer.
    pub values: HashSet<String>,
    /// For each name of a field, a parameter or a variable, the types that it is declared with.
    types: HashMap<String, HashSet<String>>,
}

impl Names {
    pub fn of<'a>(
        files: impl Iterator<Item = &'a [TokenTree]>,
        functions: impl Iterator<Item = &'a Function>,
    ) -> Self {
        let mut names =
            Self { owners: ["crate", "self", "super"].map(String::from).into(), ..Self::default() };
        for function in functions {
            names.functions.insert(function.name.clone());
            names.methods.extend(function.has_receiver.then(|| function.name.clone()));
        }
        files.for_each(|tokens| for_each_tail(tokens, &mut |tail| names.add(tail)));
        names
    }

    fn add(&mut self, tail: &[TokenTree]) {
        let [TokenTree::Ident(word), rest @ ..] = tail else { return };
        let word = word.to_string();
        match (&*word, rest) {
            ("enum" | "mod" | "struct" | "trait", [name, ..]) => {
                _ = self.owners.insert(name.to_string())
            }
            ("macro_rules", [_, name, rules, ..]) => {
                self.macros.insert(name.to_string());
                let has_static = has_any(std::slice::from_ref(rules), &["static"]);
                self.macros_with_statics.extend(has_static.then(|| name.to_string()));
            }
            (_, [TokenTree::Punct(colon), rest @ ..])
                if colon.as_char() == ':' && colon.spacing() == Spacing::Alone =>
            {
                self.types.entry(word).or_default().extend(head_of_type(rest));
            }
            (_, [TokenTree::Group(arguments), ..])
                if arguments.delimiter() == Delimiter::Parenthesis => {}
            _ if self.functions.contains(&word) => _ = self.values.insert(word),
            _ => {}
        }
    }
}

/// The name of the type that the tokens start with, less references and its path. It is `None` for what
/// is plainly a value, as in a struct's literal.
fn head_of_type(tokens: &[TokenTree]) -> Option<String> {
    let is_in_path = |token: &&TokenTree| {
        matches!(token, TokenTree::Ident(_))
            || [':', '&', '\''].iter().any(|&char| is_punct(token, char))
    };
    let length = tokens.iter().take_while(is_in_path).count();
    let name = tokens[..length].last()?.to_string();
    let is_value = name == "None"
        || tokens.get(length).is_some_and(|next| matches!(next, TokenTree::Group(_)));
    (name.starts_with(char::is_uppercase) && !is_value).then_some(name)
}

/// The names of a crate, as one of its files sees them.
pub struct Scope<'a> {
    names: &'a Names,
    /// The words in the file's imports from other crates.
    imported: HashSet<String>,
}

impl<'a> Scope<'a> {
    pub fn new(names: &'a Names, file: &[TokenTree]) -> Self {
        let mut imported = HashSet::new();
        for_each_tail(file, &mut |tail| {
            if let [keyword, root, ..] = tail
                && is_word(keyword, "use")
                && !names.owners.contains(&root.to_string())
            {
                let length = tail.iter().take_while(|token| !is_punct(token, ';')).count();
                for_each_tail(&tail[1..length], &mut |words| {
                    _ = imported.insert(words[0].to_string())
                });
                imported.remove("self");
            }
        });
        Self { names, imported }
    }

    fn is_own(&self, owner: &String) -> bool {
        self.names.owners.contains(owner) && !self.imported.contains(owner)
    }

    /// Whether the call surely leads to a function of the crate. Having such a function's name is not
    /// enough: `jobs.recv()` is the crate's own only if `jobs` is declared with one of the crate's types.
    pub fn is_own_call(&self, Call { name, owner, .. }: &Call) -> bool {
        self.names.functions.contains(name)
            && match owner {
                Owner::None => !self.imported.contains(name),
                Owner::Own => true,
                Owner::Range => false,
                Owner::Path(owner) => self.is_own(owner),
                Owner::Value(receiver) => {
                    let types =
                        receiver.as_ref().and_then(|receiver| self.names.types.get(receiver));
                    let are_own = |types: &HashSet<_>| {
                        !types.is_empty()
                            && types.iter().all(|one| one == "Self" || self.is_own(one))
                    };
                    self.names.methods.contains(name) && types.is_some_and(are_own)
                }
            }
    }
}
