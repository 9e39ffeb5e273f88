//! APT: start-up, HOME, POWER and the exit routes.

use crate::application::*;
use crate::horizon::*;

fn leave_menu(micros: u32, command: u32) {
    control(&[0x0305_0080, micros, command]);
}

#[test]
fn home_takes_the_screens_away_and_returning_gives_them_back() {
    succeeds(|| {
        let (app, screens) = (Application::start(), Screens::start());
        let (power, handles) = (service("ptm:sysm"), control(&[0x0002_0000])[0]);
        request(power, &[0x0818_0040, 3]);
        press_home();
        leave_menu(60_000_000, 11);
        assert_eq!(app.signal(), 1);
        app.jump(Some(screens));
        assert_eq!(life_status(), [4, 0, 0, 1, 0, 0, 0, 3]);
        assert_eq!(pixel(0, 0, 0), 0);
        assert_eq!(app.come_back(Some(screens)), 11);
        assert_eq!(life_status(), [2, 0, 0, 1, 0, 0, 0, 0]);
        assert_eq!(pixel(0, 0, 0), 0xFF_FFFF);
        assert_eq!(control(&[0x0002_0000]), [handles]);
        close(screens.session);
        close_application();
        assert_eq!(life_status()[..2], [6, 1]);
    });
}

#[test]
fn gestures_wait_their_turn() {
    succeeds(|| {
        press_home();
        press_home();
        leave_menu(0, 12);
        let app = Application::start();
        for command in [11, 12] {
            assert_eq!(app.signal(), 1);
            assert_eq!(apt(&[0x000B_0040, APP])[2] as u8, 0);
            app.jump(None);
            assert_eq!(app.come_back(None), command);
        }
        assert_eq!(apt(&[0x000D_0080, APP, 0x1000]), [0x000D_0040, 0xC8A0_CFEF]);
        close_application();
    });
}

#[test]
fn declining_home_drops_the_close_that_was_to_follow() {
    succeeds(|| {
        let app = Application::start();
        leave_menu(0, 12);
        assert_eq!(app.signal(), 1);
        unlock(1);
        assert_eq!(wait(app.signals, 60 * SECOND), TIMEOUT);
        assert_eq!(life_status()[..5], [2, 0, 0, 0, 1]);
        close_application();
    });
}

#[test]
fn command_15_asks_for_another_jump() {
    stops_with("for it to jump to the menu, or decline HOME", || {
        let (app, screens) = (Application::start(), Screens::start());
        app.jump(Some(screens));
        leave_menu(0, 15);
        assert_eq!(app.come_back(Some(screens)), 15);
        sleep(FOR_EVER);
    });
}

#[test]
fn power_ends_in_an_order_to_close_and_the_menu_keeps_the_right() {
    succeeds(|| {
        let (app, screens) = (Application::start(), Screens::start());
        control(&[0x0306_0040, 1000]);
        assert_eq!(app.signal(), 8);
        app.jump(Some(screens));
        assert_eq!(app.come_back(Some(screens)), 12);
        let acquirer = spawn(0x30, 0, move || screens.acquire());
        assert_eq!(wait(acquirer, SECOND), TIMEOUT);
        close_application();
    });
}

#[test]
fn a_shutdown_reaches_a_program_in_the_menu() {
    succeeds(|| {
        let app = Application::start();
        app.jump(None);
        control(&[0x0308_0080, 0, 7]);
        assert_eq!(app.signal(), 7);
        assert_eq!(app.come_back(None), 12);
        close_application();
    });
}

#[test]
fn each_exit_route_is_reported() {
    succeeds(|| {
        Application::start();
        apt(&[0x0031_0100, 2, 0, 0, 0]);
        let ([a, b], [c, d]) = (
            static_buffer(0, &[0_u8; 0x300]),
            static_buffer(2, &[0_u8; 0x20]),
        );
        apt(&[0x0032_0084, 0x300, 0x20, a, b, c, d]);
        assert_eq!(life_status()[..2], [6, 2]);

        control(&[0x030B_0000]);
        set_switch(24, true);
        Application::start();
        assert_eq!(apt(&[0x0009_0040, MENU])[2] as u8, 0);
        apt(&[0x0004_0040, APP]);
        assert_eq!(life_status()[..2], [6, 3]);
        let manager = manager();
        request(manager, &[0x0002_0000]);
        request(manager, &[0x000C_0080, 0x3000, 0]);
        assert_eq!(request(manager, &[0x000B_0000])[2], 0x100);
    });
}

#[test]
fn leaving_the_system_waiting_freezes_the_console() {
    stops_with(
        "frozen the console: the system has waited 10s for it to start APT",
        || {
            press_home();
            sleep(11 * SECOND);
        },
    );
    stops_with("waited 50ms for it to read signal 1", || {
        Application::start();
        control(&[0x030A_0040, 50]);
        press_home();
        compute(51);
    });
    stops_with("for it to jump to the menu after Power", || {
        let app = Application::start();
        control(&[0x0306_0040, 0]);
        app.signal();
        unlock(1);
        sleep(FOR_EVER);
    });
    stops_with("for it to send AppletUtility 7 with 0x1\n", || {
        let app = Application::start();
        app.jump(None);
        press_home();
        app.receive();
        unlock(0x10);
        sleep(FOR_EVER);
    });
    stops_with("for it to close, as it was told to", || {
        let app = Application::start();
        control(&[0x0308_0080, 0, 11]);
        assert_eq!(app.signal(), 11);
        sleep(FOR_EVER);
    });
}

#[test]
fn a_wrong_order_stops_the_run() {
    stops_with("Enable came before Initialize", || {
        _ = apt(&[0x0003_0040, 0])
    });
    stops_with("NotifyToWait came out of order: Enable is next", || {
        apt(&[0x0002_0080, APP, 0]);
        apt(&[0x0043_0040, APP]);
    });
    stops_with("SendParameter came out of order: SaveVramSysArea", || {
        let (app, _) = (Application::start(), Screens::start());
        app.jump(None);
    });
    stops_with("these screens need [68000, 0, 28000,", || {
        let (app, _) = (Application::start(), Screens::start());
        app.send_capture_record([0; 8]);
    });
    stops_with("7 with 0x10 came out of order: AcquireRight", || {
        let (app, screens) = (Application::start(), Screens::start());
        app.jump(Some(screens));
        press_home();
        app.come_back(None);
    });
    stops_with("its words are [301, 0]", || {
        _ = apt(&[0x0002_0080, 0x301, 0])
    });
}

#[test]
fn a_wrong_exit_stops_the_run() {
    stops_with("exited without CloseApplication", || {
        _ = Application::start()
    });
    stops_with("while the menu is in front", || {
        Application::start().jump(None);
        close_application();
    });
    stops_with("while the program holds the GPU right", || {
        Application::start();
        Screens::start();
        close_application();
    });
    stops_with("after an order to close", || {
        let app = Application::start();
        control(&[0x0308_0080, 0, 7]);
        app.signal();
        apt(&[0x0031_0100, 2, 0, 0, 0]);
    });
    stops_with("that may end the process", || {
        Application::start();
        close_application();
        manager();
    });
}

#[test]
fn rare_signals_and_stray_parameters_come_on_request() {
    succeeds(|| {
        let app = Application::start();
        control(&[0x030F_0080, 0, 10]);
        assert_eq!(app.signal(), 10);
        apt(&[0x0042_0080, 0, 0x40]);

        let mut buffer = [0; 16];
        receive_into(0, &mut buffer);
        for (command, outlasts_a_glance) in [(8, 0), (8, 0), (11, 1)] {
            control(&[0x0310_0080, 0, command]);
            join(app.parameters);
            assert_eq!(u32::from(apt(&[0x000E_0080, APP, 16])[3] as u8), command);
            assert_eq!(
                apt(&[0x000F_0100, 0, 0, 1, APP])[2] as u8,
                outlasts_a_glance
            );
        }

        control(&[0x030F_0080, 0, 2]);
        assert_eq!(app.signal(), 2);
        unlock(1);
        assert_eq!(life_status()[4], 1);
        assert_eq!(wait(app.signals, 60 * SECOND), TIMEOUT);
        close_application();
    });
    stops_with("for it to receive or cancel its parameter", || {
        Application::start();
        control(&[0x0310_0080, 0, 11]);
        sleep(FOR_EVER);
    });
}
