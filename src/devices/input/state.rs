//! What the controls can be, and how that changes.

/// The bits of the buttons that every console has, and of those that only a New 3DS has.
const PAD_BUTTONS: u16 = 0xFFF;
const EXTRA_BUTTONS: u16 = Button::ZL.mask() | Button::ZR.mask();

/// A button, or a direction of the D-pad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named as on the console")]
pub enum Button {
    A,
    B,
    Select,
    Start,
    Right,
    Left,
    Up,
    Down,
    R,
    L,
    X,
    Y,
    /// Only a New 3DS has it.
    ZL = 14,
    /// Only a New 3DS has it.
    ZR,
}

impl Button {
    pub(super) const ALL: [Self; 14] = {
        use Button::*;
        [
            A, B, Select, Start, Right, Left, Up, Down, R, L, X, Y, ZL, ZR,
        ]
    };

    /// Its bit in the service's word.
    pub(crate) const fn mask(self) -> u16 {
        1 << self as u16
    }
}

/// One change of the controls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the coordinates are those of `State`")]
pub enum Event {
    /// A button went down.
    Pressed(Button),
    /// A button came up.
    Released(Button),
    /// The stylus came down. See [`State::touch`].
    Touched { x: u16, y: u16 },
    /// The stylus moved.
    Dragged { x: u16, y: u16 },
    /// The stylus was lifted.
    Lifted,
    /// The circle pad moved. See [`State::circle_pad`].
    CirclePad { x: i16, y: i16 },
    /// The reader has fallen so far behind that this many changes are forgotten. The events that
    /// follow bring it up to date.
    Missed(u32),
    /// The C-stick moved. See [`State::c_stick`].
    CStick { x: i16, y: i16 },
}

/// The controls at one moment. By default nothing is held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct State {
    held: u16,
    circle_pad: [i16; 2],
    c_stick: [i16; 2],
    touch: Option<[u16; 2]>,
}

impl State {
    pub(super) const RELEASED: Self = Self::new(0, [0; 2], None);

    pub(super) const fn new(bits: u32, circle_pad: [i16; 2], touch: Option<[u16; 2]>) -> Self {
        Self {
            held: bits as u16 & PAD_BUTTONS,
            circle_pad,
            c_stick: [0; 2],
            touch,
        }
    }

    pub(super) fn with_extra(self, bits: u32, c_stick: [i16; 2]) -> Self {
        Self {
            held: self.held & PAD_BUTTONS | bits as u16 & EXTRA_BUTTONS,
            c_stick,
            ..self
        }
    }

    pub(super) fn with_extra_of(self, other: &Self) -> Self {
        self.with_extra(other.held.into(), other.c_stick)
    }

    /// Whether `button` is down.
    pub fn is_held(&self, button: Button) -> bool {
        self.held & button.mask() != 0
    }

    /// How far the circle pad is to the right and up, each from about -156 to 156. At rest it is
    /// rarely at exactly 0.
    pub fn circle_pad(&self) -> (i16, i16) {
        self.circle_pad.into()
    }

    /// The same for a New 3DS's C-stick. On other consoles it is 0.
    pub fn c_stick(&self) -> (i16, i16) {
        self.c_stick.into()
    }

    /// Where the bottom screen is touched, in pixels from its top left.
    pub fn touch(&self) -> Option<(u16, u16)> {
        self.touch.map(Into::into)
    }

    /// Only the buttons and the touch that `other` has too.
    pub(super) fn shared_with(self, other: &Self) -> Self {
        Self {
            held: self.held & other.held,
            touch: other.touch.and(self.touch),
            ..self
        }
    }

    /// Without the buttons and the touch that `other` has.
    pub(super) fn without(self, other: &Self) -> Self {
        Self {
            held: self.held & !other.held,
            touch: self.touch.filter(|_| other.touch.is_none()),
            ..self
        }
    }

    /// Whether the two differ by more than a movement.
    pub(super) fn has_edge_to(&self, other: &Self) -> bool {
        self.held != other.held || self.touch.is_some() != other.touch.is_some()
    }

    /// Makes one change that brings it nearer to `goal`, and says which.
    pub(super) fn step_towards(&mut self, goal: &Self) -> Option<Event> {
        let differs = |&button: &Button| self.is_held(button) != goal.is_held(button);
        if let Some(button) = Button::ALL.into_iter().find(differs) {
            self.held ^= button.mask();
            return Some(match goal.is_held(button) {
                true => Event::Pressed(button),
                false => Event::Released(button),
            });
        }
        if self.touch != goal.touch {
            let before = core::mem::replace(&mut self.touch, goal.touch);
            return Some(match (before, goal.touch) {
                (_, None) => Event::Lifted,
                (None, Some([x, y])) => Event::Touched { x, y },
                (Some(_), Some([x, y])) => Event::Dragged { x, y },
            });
        }
        if self.circle_pad != goal.circle_pad {
            self.circle_pad = goal.circle_pad;
            let [x, y] = goal.circle_pad;
            return Some(Event::CirclePad { x, y });
        }
        let before = core::mem::replace(&mut self.c_stick, goal.c_stick);
        let [x, y] = goal.c_stick;
        (before != goal.c_stick).then_some(Event::CStick { x, y })
    }
}
