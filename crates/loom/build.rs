//! Turns Leveret's loom hooks on for this package alone, so that no `RUSTFLAGS` rebuild the rest.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cfg=leveret_loom");
    // The runtime's features are all off here.
    println!("cargo::rustc-check-cfg=cfg(feature, values(any()))");
}
