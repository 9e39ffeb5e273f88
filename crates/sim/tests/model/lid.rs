//! The lid, sleep, and what they do to time, the screens and Wi-Fi.

use crate::application::*;
use crate::horizon::*;
use crate::sockets::*;

fn shut_lid_for(seconds: u32) {
    control(&[0x0307_0080, 0, 1]);
    control(&[0x0307_0080, seconds * 1_000_000, 0]);
}

#[test]
fn no_thread_runs_while_the_console_sleeps_and_the_screens_stay_black() {
    succeeds(|| {
        let (app, screens) = (Application::start(), Screens::start());
        shut_lid_for(3600);
        app.agree_to_sleep();
        let vblanks = screen_status()[3];
        let slept = milliseconds_taken(|| sleep(100 * MILLISECOND));
        assert!((3_599_900..3_600_100).contains(&slept), "{slept}");
        assert!(screen_status()[3] <= vblanks + 2);
        assert_eq!(app.signal(), 6);
        assert_eq!(life_status()[..7], [2, 0, 0, 0, 0, 1, 0]);
        assert_eq!(pixel(1, 0, 0), 0);
        screens.send(&[0x000B_0040, 0]);
        assert_eq!(pixel(1, 0, 0), 0xFF_FFFF);
        close(screens.session);
        close_application();
    });
}

#[test]
fn the_tick_stands_still_in_sleep_if_switched() {
    succeeds(|| {
        set_switch(21, true);
        let app = Application::start();
        shut_lid_for(3600);
        app.agree_to_sleep();
        assert!(milliseconds_taken(|| assert_eq!(app.signal(), 6)) < 10);
        assert_eq!(life_status()[5], 1);
        close_application();
    });
}

#[test]
fn a_refusal_lasts_until_sleep_is_allowed_again() {
    succeeds(|| {
        let app = Application::start();
        shut_lid_for(60);
        assert_eq!(app.signal(), 3);
        apt(&[0x003E_0080, APP, 0]);
        assert_eq!(wait(app.signals, 30 * SECOND), TIMEOUT);
        may_sleep();
        app.agree_to_sleep();
        assert_eq!(app.signal(), 6);
        assert_eq!(life_status()[5..7], [1, 1]);
        close_application();
    });
}

#[test]
fn opening_the_lid_early_calls_sleep_off_and_late_replies_do_no_harm() {
    succeeds(|| {
        let app = Application::start();
        shut_lid_for(1);
        assert_eq!([app.signal(), app.signal()], [3, 4]);
        apt(&[0x003E_0080, APP, 1]);

        shut_lid_for(1);
        assert_eq!(app.signal(), 3);
        apt(&[0x003E_0080, APP, 1]);
        assert_eq!([app.signal(), app.signal()], [5, 6]);
        apt(&[0x003F_0040, APP]);
        assert_eq!(wait(app.signals, 60 * SECOND), TIMEOUT);
        assert_eq!(life_status()[5], 0);
        close_application();
    });
}

#[test]
fn a_lid_that_shuts_after_home_is_heard_of_in_the_menu() {
    succeeds(|| {
        let (app, screens) = (Application::start(), Screens::start());
        press_home();
        shut_lid_for(5);
        press_home();
        assert_eq!(app.signal(), 1);
        assert_eq!(wait(app.signals, SECOND), TIMEOUT);
        app.jump(Some(screens));
        app.agree_to_sleep();
        assert_eq!(app.signal(), 6);
        assert_eq!(app.come_back(Some(screens)), 11);
        assert_eq!(pixel(0, 0, 0), 0xFF_FFFF);
        close(screens.session);
        close_application();
    });
}

#[test]
fn sleep_that_is_mishandled_ends_the_run() {
    stops_with("for it to send ReplySleepQuery", || {
        let app = Application::start();
        shut_lid_for(60);
        app.signal();
        apt(&[0x003E_0080, APP, 2]);
        sleep(FOR_EVER);
    });
    stops_with("has read no query", || {
        Application::start();
        apt(&[0x003E_0080, APP, 1]);
    });
    stops_with("before the program read signal 5", || {
        Application::start();
        apt(&[0x003F_0040, APP]);
    });
    stops_with("nothing is going to open its lid", || {
        let app = Application::start();
        control(&[0x0307_0080, 0, 1]);
        app.agree_to_sleep();
        sleep(SECOND);
    });
}

const NETWORK_DOWN: i32 = -38;

/// A socket, with a byte waiting in it.
fn connection(soc: Soc) -> u32 {
    let (listener, peer) = (soc.listener(80, 1), peer_connect(80));
    let socket = soc.accept(listener) as u32;
    peer_send(peer, b"x", 0, 0);
    socket
}

#[test]
fn the_lid_fails_a_pending_transfer_and_wifi_is_back_two_seconds_after_it_opens() {
    succeeds(|| {
        let soc = Soc::start();
        let socket = connection(soc);
        soc.set_blocking(socket, true);
        assert_eq!(soc.receive(socket).unwrap(), b"x");
        control(&[0x0307_0080, 1000, 1]);
        control(&[0x0307_0080, 1_000_000, 0]);
        assert_eq!(soc.receive(socket), Err(NETWORK_DOWN));
        sleep(2900 * MILLISECOND);
        assert_eq!(soc.try_socket(TCP), NETWORK_DOWN);
        sleep(200 * MILLISECOND);
        soc.listener(81, 1);
        assert_eq!(peer_state(peer_connect(81)), 1);
    });
}

#[test]
fn a_locked_link_survives_the_lid_but_not_sleep() {
    succeeds(|| {
        let (app, soc, ndm) = (Application::start(), Soc::start(), service("ndm:u"));
        request(ndm, &[0x0001_0042, 1, 0x20, 0]);
        request(ndm, &[0x0004_0002, 0x20, 0]);
        let socket = connection(soc);
        shut_lid_for(5);
        assert_eq!(soc.receive(socket).unwrap(), b"x");
        app.agree_to_sleep();
        assert_eq!(app.signal(), 6);
        assert_eq!(soc.receive(socket), Err(NETWORK_DOWN));
        close_application();
    });
}

#[test]
fn sockets_survive_sleep_if_switched() {
    succeeds(|| {
        set_switch(22, true);
        let (app, soc) = (Application::start(), Soc::start());
        let socket = connection(soc);
        shut_lid_for(5);
        app.agree_to_sleep();
        assert_eq!(app.signal(), 6);
        assert_eq!(soc.receive(socket).unwrap(), b"x");
        close_application();
    });
}
