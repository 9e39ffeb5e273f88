#![no_std]

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use leveret::Result;
use leveret::test::{require_own_process, skip};

fn count_from_zero() -> Result<()> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    require_own_process()?;
    assert_eq!(COUNT.fetch_add(1, Relaxed), 0);
    Ok(())
}

leveret::tests!(
    fn shares_the_process() {}

    fn is_skipped() -> Result<()> {
        Err(skip("there are no carrots here"))
    }

    fn first_to_count() -> Result<()> {
        count_from_zero()
    }

    fn second_to_count() -> Result<()> {
        count_from_zero()
    }

    #[should_panic(expected = "a fox")]
    fn right_panic() {
        panic!("a fox");
    }

    #[should_panic(expected = "a fox")]
    fn wrong_panic() {
        panic!("a stoat");
    }

    #[should_panic]
    fn missing_panic() {}
);
