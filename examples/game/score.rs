//! The player's name, and the high score on the card.

use leveret::keyboard::Keyboard;
use leveret::{Error, ErrorKind, Result, fs, println};

const FOLDER: &str = "sdmc:/3ds/leveret-game";
/// The carrots, a space and the name.
const FILE: &str = "sdmc:/3ds/leveret-game/high-score.txt";
const FILE_BYTES: usize = 64;

const NAME_LETTERS: usize = 12;
const DAMAGED: Error = Error::new(ErrorKind::InvalidData, "its file is damaged");

/// Empty until one is typed.
pub type Name = heapless::String<{ 3 * NAME_LETTERS }>;

/// The name stays as it is if the player cancels.
pub async fn ask_for(name: &mut Name) {
    let keyboard = Keyboard::new().hint("Your name").initial_text(name);
    match keyboard.read::<NAME_LETTERS>().await {
        Ok(Some(typed)) => *name = typed.trim().try_into().unwrap_or_default(),
        Ok(None) => {}
        Err(error) => println!("no name: {error}"),
    }
}

#[derive(Default)]
pub struct HighScore {
    pub carrots: u32,
    name: Name,
}

impl HighScore {
    /// A damaged file counts as none. Any other failure is passed on, since the file may hold a
    /// better score that must not be replaced.
    pub async fn load() -> Result<Self> {
        let mut buffer = [0; FILE_BYTES];
        let contents = fs::read(FILE, &mut buffer).await;
        match contents.and_then(|bytes| Self::parse(bytes).ok_or(DAMAGED)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) if matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::Full) => {
                println!("the high score starts afresh: {error}");
                Ok(Self::default())
            }
            outcome => outcome,
        }
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let line = str::from_utf8(bytes)
            .ok()?
            .trim_start_matches('\u{FEFF}')
            .trim();
        let (carrots, name) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        Some(Self {
            carrots: carrots.parse().ok()?,
            name: name.trim().try_into().ok()?,
        })
    }

    pub fn holder(&self) -> &str {
        if self.name.is_empty() {
            "a hare"
        } else {
            &self.name
        }
    }

    /// `fs::write` leaves the old score or the new one, even if the power fails.
    pub async fn save(&mut self, carrots: u32, name: &Name) -> Result<()> {
        (self.carrots, self.name) = (carrots, name.clone());
        let line = heapless::format!(FILE_BYTES; "{carrots} {name}\n").expect("it has room");
        fs::create_dir_all(FOLDER).await?;
        fs::write(FILE, line.as_bytes()).await
    }
}
