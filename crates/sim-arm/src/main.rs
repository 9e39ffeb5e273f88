//! leveret-sim-arm

fn main() {}
