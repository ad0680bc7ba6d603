//! The types that the macros' output needs in addition to the engine. They are the same whether
//! ranges are live or compiled out.
//!
//! | File | What it holds |
//! |---|---|
//! | [`declaration`] | A site's *declaration*: its constant options, and where its name comes from |
//! | [`form`] | A site's *form*: its kind (push/pop, start/end, mark or counter) as a type |
//! | [`constant_name`] | The test of whether a name is a `&str` constant |
//! | [`fields`], [`numbers`] | The conversions of a field, a payload and a counter's sample |
//! | [`record`] | The ranges that `nvtx_record!` can add fields to |
//! | [`statement`] | Guards that are ended by a call instead of at the end of a block |

pub mod constant_name;
pub mod declaration;
pub mod fields;
pub mod form;
pub mod numbers;
pub mod record;
pub mod statement;
