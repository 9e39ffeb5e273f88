//! Threads of `std`, which the model does not run, and on which a panic unwinds.

use core::ptr;

leveret::tests!(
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
