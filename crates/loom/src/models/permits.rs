//! Taking a permit while another thread has the count locked.

use super::probes::wait;
use crate::base::primitives::shared_static;
use crate::explore::explore;
use crate::horizon::seam::ThreadCounter;
use crate::kernel::spawn;
use crate::wait::permits::Permits;

shared_static! {
    static SEATS: Permits<2> = Permits::new(2);
}

#[test]
fn a_free_permit_can_be_taken_while_more_are_added() {
    explore(2, || {
        let thread = spawn(|| SEATS.add(1));
        assert!(SEATS.try_take());
        assert!(thread.join().unwrap());
        assert_eq!(SEATS.available(), 2);
    });
}

#[test]
fn nobody_waits_for_a_free_permit_while_they_are_counted() {
    explore(2, || {
        let thread = spawn(|| SEATS.available());
        wait(SEATS.take());
        assert!((1..=2).contains(&thread.join().unwrap()));
        assert_eq!(SEATS.available(), 1);
    });
}

#[test]
fn a_permit_that_is_given_back_for_want_of_budget_is_not_lost() {
    explore(2, || {
        assert!(SEATS.try_take());
        let use_a_seat = || {
            wait(SEATS.take());
            SEATS.give();
        };
        let thread = spawn(use_a_seat);
        ThreadCounter::own().set(0);
        use_a_seat();
        thread.join().unwrap();
        assert_eq!(SEATS.available(), 1);
    });
}
