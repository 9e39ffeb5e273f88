//! The system's services, one to a file.

pub(crate) mod apt;
pub(crate) mod srv;
