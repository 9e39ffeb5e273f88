//! The capacities of Leveret's own threads and tables.
//!
//! Each is fixed when the crate is built, from an environment variable of the same name with
//! `LEVERET_` in front. `docs/capacities.md` lists them.

use crate::const_text::ConstText;

macro_rules! settings {
    ($($name:ident = $default:expr, $range:expr;)*) => {$(
        pub(crate) const $name: usize = setting(
            concat!("LEVERET_", stringify!($name)),
            option_env!(concat!("LEVERET_", stringify!($name))),
            $default,
            $range,
        );
    )*};
}

const STACK_SIZES: core::ops::RangeInclusive<usize> = 2048..=1 << 24;

settings! {
    TIMEKEEPER_STACK = 4096, STACK_SIZES;
}

const fn setting(
    name: &str,
    text: Option<&str>,
    default: usize,
    range: core::ops::RangeInclusive<usize>,
) -> usize {
    let Some(text) = text else { return default };
    match usize::from_str_radix(text.trim_ascii(), 10) {
        Ok(value) if *range.start() <= value && value <= *range.end() => value,
        _ => {
            let message = ConstText::new()
                .text(name)
                .text(" must be a whole number from ")
                .number(*range.start())
                .text(" to ")
                .number(*range.end());
            panic!("{}", message.as_str());
        }
    }
}
