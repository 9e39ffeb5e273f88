//! What every other part may use, and what uses none of them.

pub(crate) mod const_text;
pub(crate) mod primitives;
pub(crate) mod settings;
pub(crate) mod shutdown;
