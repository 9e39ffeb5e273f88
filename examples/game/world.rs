//! The rules of the game.

use heapless::Deque;

use super::level::{Column, Loader};

/// The pixels of a tile's side.
pub const TILE: i32 = 16;
/// How far the hare is from the screen's left edge.
pub const HARE_X: i32 = 4 * TILE;

const COLUMNS_IN_VIEW: usize = 400 / TILE as usize + 1;
const SPEED: i32 = 2;
const JUMP: i32 = 10;

/// In pixels: how far a hare has run, and how high it is.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub distance: i32,
    pub height: i32,
}

pub struct World {
    /// From the screen's left edge.
    pub columns: Deque<Column, COLUMNS_IN_VIEW>,
    pub hare: Place,
    rise: i32,
    pub carrots: u32,
}

impl World {
    pub fn new() -> Self {
        Self {
            columns: Deque::new(),
            hare: Place::default(),
            rise: 0,
            carrots: 0,
        }
    }

    pub fn is_at_the_end(&self, loader: &Loader) -> bool {
        !self.columns.is_full() && loader.is_used_up()
    }

    pub fn is_on_the_ground(&self) -> bool {
        self.hare.height == self.ground(0)
    }

    pub fn jump(&mut self) {
        if self.is_on_the_ground() {
            self.rise = JUMP;
        }
    }

    /// The hare waits while there is no level to run into.
    pub fn advance(&mut self, loader: &mut Loader) {
        let room = COLUMNS_IN_VIEW - self.columns.len();
        self.columns.extend((0..room).map_while(|_| loader.take()));
        if self.columns.is_full() {
            self.run();
        }

        self.hare.height += self.rise;
        self.rise -= 1;
        if self.hare.height <= self.ground(0) {
            (self.hare.height, self.rise) = (self.ground(0), 0);
        }

        let (index, tile) = (self.column_under(0), self.hare.height / TILE);
        if let Some(column) = self.columns.get_mut(index) {
            let eaten = column.carrot.take_if(|height| i32::from(*height) == tile);
            self.carrots += u32::from(eaten.is_some());
        }
    }

    /// It hops up steps by itself.
    fn run(&mut self) {
        if self.hare.height < self.ground(TILE) {
            self.jump();
        }
        if self.hare.height >= self.ground(SPEED) {
            self.hare.distance += SPEED;
            if self.hare.distance % TILE == 0 {
                self.columns.pop_front();
            }
        }
    }

    fn column_under(&self, ahead: i32) -> usize {
        ((self.hare.distance % TILE + HARE_X + ahead) / TILE) as usize
    }

    fn ground(&self, ahead: i32) -> i32 {
        let column = self.columns.get(self.column_under(ahead));
        column.map_or(0, |column| TILE * i32::from(column.ground))
    }
}
