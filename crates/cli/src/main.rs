//! cargo-leveret

fn main() {}
