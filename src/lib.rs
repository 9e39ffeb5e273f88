//! An async runtime for Nintendo 3DS homebrew.
#![no_std]
