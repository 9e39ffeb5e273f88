//! Testing a whole program: running it under the life cycle, and playing the person who holds it.

use core::time::Duration;

use embedded_graphics_core::pixelcolor::Rgb888;
use embedded_graphics_core::prelude::{IntoStorage, Point};

use super::Model;
use crate::devices::input::Button;
use crate::horizon::ipc::Mapped;
use crate::rt::entry::{Entry, InPages, Supervised};
use crate::rt::program;
use crate::{Error, ErrorKind, Result, commands};

commands! {
    struct CountWakes = 0x000B_0040 { thread: u32 } -> u32;
    struct SetButtons = 0x0301_0080 { delay: u32, held: u16 };
    struct SetCirclePad = 0x0302_00C0 { delay: u32, x: i32, y: i32 };
    struct SetTouch = 0x0303_0100 { delay: u32, is_touched: bool, x: u16, y: u16 };
    struct PressHome = 0x0304_0040 { delay: u32 };
    struct LeaveMenu = 0x0305_0080 { delay: u32, command: u32 };
    struct PressPower = 0x0306_0040 { delay: u32 };
    struct SetLid = 0x0307_0080 { delay: u32, is_shut: bool };
    struct OrderToClose = 0x0308_0080 { delay: u32, signal: u32 };
    struct LifeStatus = 0x0309_0000 {} -> [u32; 8];
    struct Relaunch = 0x030B_0000 {};
    struct ScreenStatus = 0x030C_0000 {} -> [u32; 6];
    struct ReadPixel = 0x030D_00C0 { screen: u32, x: i32, y: i32 } -> u32;
    struct CountPixels = 0x030E_0080 { screen: u32, colour: u32 } -> (u32, u32);
    struct Type<'a> = 0x0311_0082 { delay: u32, size: u32, text: Mapped<'a> };
    struct SetCStick = 0x0314_00C0 { delay: u32, x: i32, y: i32 };
    struct SetCondition = 0x0315_00C0 { delay: u32, which: u32, value: u8 };
    struct CloseKeyboard = 0x0312_0080 { delay: u32, confirms: bool };
}

/// Runs `entry` as [`main!`](crate::main) would: with the life cycle, the screens and the buttons,
/// and through to the exit. Call it from a test that is not `async`, and before a second call,
/// [`Model::relaunch`].
///
/// ```
/// use leveret::Result;
/// use leveret::input::{Button, Input};
/// use leveret::test::{Action, Model, with_life_cycle};
/// use leveret::time::Duration;
///
/// async fn app() -> Result<()> {
///     Input::new()?.pressed(Button::Start).await;
///     Ok(())
/// }
///
/// # leveret::test::run(|| -> Result<()> {
/// let model = Model::connect()?;
/// model.act_after(Duration::from_secs(1), Action::Hold(&[Button::Start]));
/// with_life_cycle(app)
/// # });
/// ```
///
/// On a console or an emulator, a file of tests has one life cycle, which goes on after this call.
///
/// # Errors
///
/// If `entry` returned an error, which has been printed, or the life cycle could not start.
pub fn with_life_cycle<Shape>(entry: impl Entry<Shape>) -> Result<()> {
    // An emulator stops at the exit, which must therefore come after the verdict.
    #[cfg(target_os = "horizon")]
    if super::outcome::IS_ALONE_ON_EMULATOR.load(core::sync::atomic::Ordering::Relaxed)
        && crate::app::LifeCycle::get().is_err()
    {
        program::start_with_screens()?;
    }
    let main = || entry.run(Supervised(InPages));
    let status = program::run_nested(main);
    match status {
        0 => Ok(()),
        _ => Err(Error::new(ErrorKind::Other, "the program failed")),
    }
}

/// Something that the person who holds the console does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action<'a> {
    /// Holds these buttons, and no others.
    Hold(&'a [Button]),
    /// Moves the circle pad this far to the right and up, each from -156 to 156.
    CirclePad(i16, i16),
    /// Touches the bottom screen at this x and y.
    Touch(u16, u16),
    /// Lifts the stylus.
    Lift,
    /// Presses HOME.
    Home,
    /// Returns from the HOME Menu.
    Resume,
    /// Closes the program from the HOME Menu, pressing HOME first if need be.
    Close,
    /// Presses POWER, after which the menu closes the program.
    Power,
    /// Holds POWER down until the console switches off.
    Shutdown,
    /// Shuts the lid. No thread runs while the console sleeps, so plan to open it first.
    ShutLid,
    /// Opens the lid.
    OpenLid,
    /// Replaces the keyboard's text with this, and confirms it. Like the next two, it waits for a
    /// keyboard if none is up.
    Type(&'a str),
    /// Confirms the keyboard's text as it is.
    Confirm,
    /// Cancels the keyboard.
    Cancel,
    /// Moves the C-stick, as `CirclePad` does the circle pad.
    CStick(i16, i16),
    /// Has the battery hold this percentage. It starts at 80.
    Battery(u8),
    /// Plugs the charger in, or pulls it out.
    Charger(bool),
    /// Plugs headphones in, or pulls them out.
    Headphones(bool),
    /// Moves the 3D slider to this percentage.
    Slider(u8),
    /// Goes to where Wi-Fi has so many bars, from 0 to 3. It starts at 3.
    WifiStrength(u8),
}

/// One of the two screens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The top screen.
    Top,
    /// The bottom screen.
    Bottom,
}

/// What the system has seen of the program's life so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Life {
    /// Jumps to the HOME Menu.
    pub menu_visits: u32,
    /// Presses of HOME that were declined.
    pub homes_declined: u32,
    /// Times that the console slept.
    pub sleeps: u32,
    /// Times that sleep was refused.
    pub sleeps_refused: u32,
    /// Whether the screens show anything.
    pub is_lit: bool,
    /// Whether a New 3DS is set to 804 MHz, with its L2 cache.
    pub is_cpu_fast: bool,
    /// How the program has left, if it has.
    pub exit: Option<Exit>,
}

/// A way for a program to leave that the system accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    /// It closed, and the HOME Menu takes over.
    Closed,
    /// It restarted its title, which under Luma3DS brings the launcher back.
    Restarted,
    /// It only unregistered.
    Unregistered,
}

/// The person, and the screens that they see.
impl Model {
    /// Does `action` now.
    pub fn act(&self, action: Action<'_>) {
        self.act_after(Duration::ZERO, action);
    }

    /// Has `action` done after `delay`, which must be under 71 minutes. It returns at once.
    pub fn act_after(&self, delay: Duration, action: Action<'_>) {
        let Ok(delay) = delay.as_micros().try_into() else {
            panic!("an action cannot be planned more than 71 minutes ahead");
        };
        let touch = |is_touched, x, y| SetTouch {
            delay,
            is_touched,
            x,
            y,
        };
        let lid = |is_shut| SetLid { delay, is_shut };
        let condition = |which, value| SetCondition {
            delay,
            which,
            value,
        };
        match action {
            Action::Hold(buttons) => {
                let held = buttons.iter().fold(0, |bits, button| bits | button.mask());
                self.call(SetButtons { delay, held });
            }
            Action::CirclePad(x, y) => {
                let (x, y) = (x.into(), y.into());
                self.call(SetCirclePad { delay, x, y });
            }
            Action::CStick(x, y) => {
                let (x, y) = (x.into(), y.into());
                self.call(SetCStick { delay, x, y });
            }
            Action::Battery(percent) => self.call(condition(0, percent)),
            Action::Charger(is_in) => self.call(condition(1, is_in.into())),
            Action::Headphones(are_in) => self.call(condition(2, are_in.into())),
            Action::Slider(percent) => self.call(condition(3, percent)),
            Action::WifiStrength(bars) => self.call(condition(4, bars)),
            Action::Touch(x, y) => self.call(touch(true, x, y)),
            Action::Lift => self.call(touch(false, 0, 0)),
            Action::Home => self.call(PressHome { delay }),
            Action::Resume => self.call(LeaveMenu { delay, command: 11 }),
            Action::Close => self.call(LeaveMenu { delay, command: 12 }),
            Action::Power => self.call(PressPower { delay }),
            Action::Shutdown => self.call(OrderToClose { delay, signal: 7 }),
            Action::ShutLid => self.call(lid(true)),
            Action::OpenLid => self.call(lid(false)),
            Action::Type(text) => self.call(Type {
                delay,
                size: text.len() as u32,
                text: Mapped(text.as_bytes()),
            }),
            Action::Confirm | Action::Cancel => {
                let confirms = action == Action::Confirm;
                self.call(CloseKeyboard { delay, confirms });
            }
        }
    }

    /// What the system has seen so far.
    pub fn life(&self) -> Life {
        let [_, route, _, visits, declined, sleeps, refused, speed] = self.call(LifeStatus {});
        let [_, _, is_lit, ..] = self.call(ScreenStatus {});
        Life {
            menu_visits: visits,
            homes_declined: declined,
            sleeps,
            sleeps_refused: refused,
            is_lit: is_lit != 0,
            is_cpu_fast: speed == 3,
            exit: match route {
                0 => None,
                1 => Some(Exit::Closed),
                2 => Some(Exit::Restarted),
                _ => Some(Exit::Unregistered),
            },
        }
    }

    /// How often one of the program's threads has been woken.
    pub fn wakes(&self) -> u32 {
        self.call(CountWakes { thread: 0 })
    }

    /// After [`with_life_cycle`], lets the test use the system's services, or run a program again.
    pub fn relaunch(&self) {
        self.call(Relaunch {});
    }

    /// The colour that a screen shows at `point`.
    pub fn pixel(&self, side: Side, point: Point) -> Rgb888 {
        let (screen, Point { x, y }) = (side as u32, point);
        let [_, red, green, blue] = self.call(ReadPixel { screen, x, y }).to_be_bytes();
        Rgb888::new(red, green, blue)
    }

    /// How many pixels of a screen show `colour`.
    pub fn count_pixels(&self, side: Side, colour: Rgb888) -> u32 {
        let (screen, colour) = (side as u32, colour.into_storage());
        self.call(CountPixels { screen, colour }).0
    }

    /// A hash of all that a screen shows, to compare pictures by.
    pub fn fingerprint(&self, side: Side) -> u32 {
        let screen = side as u32;
        self.call(CountPixels { screen, colour: 0 }).1
    }
}

#[cfg(all(test, not(target_os = "horizon"), not(leveret_loom)))]
#[path = "rare_messages.rs"]
mod rare_messages;
