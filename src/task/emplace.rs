//! Builds a future in its slot, however large it is.

use core::mem::MaybeUninit;

/// Anything larger is returned through memory by the C calling convention.
const SMALL_BYTES: usize = 64;

#[inline]
pub(crate) fn emplace<F>(place: &mut MaybeUninit<F>, make: impl FnOnce() -> F) {
    if size_of::<F>() <= SMALL_BYTES {
        place.write(make());
    } else {
        emplace_large(place, make);
    }
}

/// Rust would return the future on the stack and then copy it. But the calling convention lets the
/// caller choose where a large result goes, so this makes that call by hand.
#[cfg(all(target_os = "horizon", panic = "abort"))]
#[inline(always)]
fn emplace_large<F, M: FnOnce() -> F>(place: &mut MaybeUninit<F>, make: M) {
    use core::mem::ManuallyDrop;

    unsafe extern "C" fn build_future<F, M: FnOnce() -> F>(make: *mut ManuallyDrop<M>) -> F {
        // SAFETY: the closure is there, and is taken once.
        let make = unsafe { ManuallyDrop::take(&mut *make) };
        make()
    }

    let mut make = ManuallyDrop::new(make);
    // SAFETY: r0 is where a result of more than `SMALL_BYTES` goes, and r1 the argument. A panic
    // does not unwind.
    unsafe {
        core::arch::asm!(
            "bl {}",
            sym build_future::<F, M>,
            inout("r0") place.as_mut_ptr() => _,
            inout("r1") &raw mut make => _,
            // `clobber_abi` would also name d16 to d31, which this VFP lacks.
            out("r2") _, out("r3") _, out("r12") _, out("lr") _,
            out("d0") _, out("d1") _, out("d2") _, out("d3") _,
            out("d4") _, out("d5") _, out("d6") _, out("d7") _,
        );
    }
}

/// Out of line, so that a copy on the stack does not stay there for the caller's whole life.
#[cfg(not(all(target_os = "horizon", panic = "abort")))]
#[inline(never)]
fn emplace_large<F>(place: &mut MaybeUninit<F>, make: impl FnOnce() -> F) {
    place.write(make());
}
