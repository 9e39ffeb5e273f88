//! The functions of floats that the compiler's own library lacks, from the crate `libm`.

macro_rules! from_libm {
    ($($double:ident $single:ident ($($argument:ident),+);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $double($($argument: f64),+) -> f64 {
            libm::$double($($argument),+)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $single($($argument: f32),+) -> f32 {
            libm::$single($($argument),+)
        }
    )*};
}

from_libm! {
    acos acosf(x);
    acosh acoshf(x);
    asin asinf(x);
    asinh asinhf(x);
    atan atanf(x);
    atan2 atan2f(y, x);
    atanh atanhf(x);
    cos cosf(x);
    cosh coshf(x);
    exp expf(x);
    exp10 exp10f(x);
    exp2 exp2f(x);
    expm1 expm1f(x);
    hypot hypotf(x, y);
    log logf(x);
    log10 log10f(x);
    log1p log1pf(x);
    log2 log2f(x);
    pow powf(x, y);
    sin sinf(x);
    sinh sinhf(x);
    tan tanf(x);
    tanh tanhf(x);
}

// LLVM turns `exp2` of an integer into these.
#[unsafe(no_mangle)]
extern "C" fn ldexp(x: f64, exponent: i32) -> f64 {
    libm::ldexp(x, exponent)
}

#[unsafe(no_mangle)]
extern "C" fn ldexpf(x: f32, exponent: i32) -> f32 {
    libm::ldexpf(x, exponent)
}
