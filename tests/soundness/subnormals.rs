//! The VFP flushes subnormal floats to zero, and the optimiser does not know.

use core::hint::black_box;

#[inline(never)]
fn visit(scale: f32, entry: u32) {
    black_box((scale, entry));
}

/// By IEEE's rules this ends inside the table. On the 3DS, `scale` never grows.
#[inline(never)]
fn walk(table: &[u32; 200]) {
    let (mut scale, mut index) = (f32::from_bits(1), 0);
    while scale != f32::from_bits(60 << 23) {
        visit(scale, table[index]);
        scale += scale;
        index += 2;
    }
}

leveret::tests!(
    #[should_panic(expected = "index out of bounds")]
    fn a_loop_over_subnormals_keeps_its_bounds_check() {
        walk(black_box(&[0; 200]));
    }
);
