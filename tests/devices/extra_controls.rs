//! ZL, ZR and the C-stick.

use leveret::Result;
use leveret::input::Button::{A, X, ZL, ZR};
use leveret::input::Event::{CStick, Pressed, Released};
use leveret::input::Input;
use leveret::test::Action::{self, Hold, Home, OpenLid, Resume, ShutLid};
use leveret::test::{Fault, Model, Service, Switch, with_life_cycle};

use crate::support::plan;

fn held_through(leave: Action<'_>, come_back: Action<'_>) -> Result<()> {
    let steps = [
        (100, leave),
        (200, Hold(&[ZL])),
        (300, come_back),
        (400, Hold(&[ZL, ZR])),
    ];
    plan(&steps)?.set(Switch::Old3ds, false);
    with_life_cycle(async || -> Result<()> {
        let mut input = Input::new()?;
        assert_eq!(input.next().await, Pressed(ZR));
        assert!(!input.state().is_held(ZL));
        Ok(())
    })
}

fn only_the_pad_is_read(model: &Model) -> Result<()> {
    plan(&[
        (100, Hold(&[ZL])),
        (100, Action::CStick(9, 9)),
        (200, Hold(&[ZL, X])),
    ])?;
    with_life_cycle(async || -> Result<()> {
        let mut input = Input::new()?;
        assert!(!input.has_extra_controls());
        assert_eq!(input.next().await, Pressed(X));
        Ok(())
    })?;
    assert_eq!(model.requests(Service::ExtraControls), 0);
    Ok(())
}

leveret::tests!(
    fn a_new_3ds_has_them_in_every_run() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::Old3ds, false);
        for _ in 0..2 {
            with_life_cycle(async || -> Result<()> {
                let (model, mut input) = (Model::connect()?, Input::new()?);
                assert!(input.has_extra_controls());
                for button in [ZL, ZR] {
                    model.act(Hold(&[button]));
                    assert_eq!(input.next().await, Pressed(button));
                    assert!(input.state().is_held(button) && !input.state().is_held(A));
                    model.act(Hold(&[]));
                    assert_eq!(input.next().await, Released(button));
                }
                for (x, y) in [(-156, 70), (0, 0)] {
                    model.act(Action::CStick(x, y));
                    assert_eq!(input.next().await, CStick { x, y });
                    let state = input.state();
                    assert_eq!((state.c_stick(), state.circle_pad()), ((x, y), (0, 0)));
                }
                Ok(())
            })?;
            assert_eq!(model.sessions(Service::ExtraControls), 0);
            model.relaunch();
        }
        Ok(())
    }

    fn what_is_held_from_the_menu_gives_no_press() -> Result<()> {
        held_through(Home, Resume)
    }

    fn what_is_held_from_sleep_gives_no_press() -> Result<()> {
        held_through(ShutLid, OpenLid)
    }

    fn an_old_3ds_leaves_the_service_alone() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::Old3ds, true);
        only_the_pad_is_read(&model)?;
        assert_eq!(model.times_printed("error"), 0);
        Ok(())
    }

    fn a_busy_service_is_reported_and_the_pad_still_works() -> Result<()> {
        let model = Model::connect()?;
        model.set(Switch::Old3ds, false);
        model.set_fault(Fault::ExtraControlsAreBusy, true);
        only_the_pad_is_read(&model)?;
        assert_eq!(
            model.times_printed("ZL, ZR and the C-stick are not read"),
            1
        );
        Ok(())
    }
);
