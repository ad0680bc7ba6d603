//! What the macros' output needs beside an engine. It is the same in every build.

pub mod constant_name;
pub mod declaration;
pub mod fields;
pub mod form;
pub mod numbers;
pub mod record;
pub mod statement;
