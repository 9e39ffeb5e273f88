//! The system's services, one to a file.

pub(crate) mod apt;
pub(crate) mod cfg;
pub(crate) mod dsp;
pub(crate) mod fs;
pub(crate) mod gsp;
mod gsp_setup;
pub(crate) mod hid;
pub(crate) mod ir;
pub(crate) mod mcu;
pub(crate) mod ndm;
pub(crate) mod ps;
pub(crate) mod ptm;
pub(crate) mod soc;
pub(crate) mod srv;
