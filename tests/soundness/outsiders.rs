//! Threads of `std`, which the model does not run, and on which a panic unwinds.

use core::ptr;

use leveret::Result;
use leveret::input::Input;
use leveret::screen::Screen;
use leveret::test::with_life_cycle;

fn assert_is_refused_outside(work: impl FnOnce() + Send + 'static) {
    let panic = std::thread::spawn(work).join().unwrap_err();
    let message = panic.downcast_ref::<&str>().unwrap();
    assert!(message.contains("cannot be used from a `std::thread`"));
}

leveret::tests!(
    /// The model uses the devices' memory while only its own threads stand still.
    fn the_devices_refuse_a_thread_that_could_race_them() -> Result<()> {
        with_life_cycle(|| -> Result<()> {
            // Leaked, since dropping them makes kernel calls.
            let screen = std::boxed::Box::leak(Screen::top()?.into());
            let input: &Input = std::boxed::Box::leak(Input::new()?.into());
            assert_is_refused_outside(|| Screen::present(screen));
            assert_is_refused_outside(|| _ = Screen::bottom());
            assert_is_refused_outside(|| _ = input.state());
            Ok(())
        })
    }

    /// Taking a lock needs an address for the thread. A waiter's destructor that unwound from
    /// there would leave its node in the list.
    #[should_panic(expected = "more than 3 GiB of host memory")]
    fn running_out_of_addresses_cannot_unwind() {
        let use_them_all = || {
            for chunk in 1..=0xFFFF {
                leveret_sim::native::address_of(ptr::without_provenance(chunk << 16));
            }
        };
        let _ = std::thread::spawn(use_them_all).join();
    }
);
