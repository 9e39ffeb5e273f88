#![no_std]

use leveret::time::{Duration, Instant, sleep};

leveret::tests!(
    async fn good_an_hour_passes() {
        let start = Instant::now();
        sleep(Duration::from_secs(3600)).await;
        assert!(start.elapsed() >= Duration::from_secs(3600));
    }

    #[should_panic(expected = "on purpose")]
    fn good_panic() {
        panic!("on purpose");
    }

    async fn bad_assertion() {
        sleep(Duration::from_millis(1)).await;
        assert_eq!(1 + 1, 3, "the sum is off");
    }

    fn bad_error() -> Result<(), &'static str> {
        Err("no carrots")
    }

    async fn bad_deadlock() {
        core::future::pending::<()>().await;
    }

    #[should_panic]
    fn bad_missing_panic() {}
);
