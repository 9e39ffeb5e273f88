//! What to fetch, from the arguments or from the keyboard.

use alloc::string::String;
use alloc::vec::Vec;

use leveret::keyboard::Keyboard;
use leveret::{Error, ErrorKind, Result, env};

const USAGE: Error = Error::new(
    ErrorKind::InvalidInput,
    "usage: fetch URL FILE [--root FILE.pem]",
);

pub struct Options {
    pub url: String,
    pub path: String,
    pub roots: Vec<String>,
}

impl Options {
    /// The Homebrew Launcher gives a program no arguments.
    pub async fn get() -> Result<Self> {
        match env::args().len() {
            0 | 1 => Self::from_keyboard().await,
            _ => Self::from_arguments().ok_or(USAGE),
        }
    }

    fn from_arguments() -> Option<Self> {
        let (mut words, mut roots) = (Vec::new(), Vec::new());
        let mut arguments = env::args().skip(1);
        while let Some(argument) = arguments.next() {
            match argument.split_once('=') {
                Some(("--root", path)) => roots.push(path.into()),
                _ if argument == "--root" => roots.push(arguments.next()?.into()),
                _ if argument.starts_with("--") => return None,
                _ => words.push(argument.into()),
            }
        }
        let [url, path] = words.try_into().ok()?;
        Some(Self { url, path, roots })
    }

    async fn from_keyboard() -> Result<Self> {
        let url = ask("The URL").await?;
        let path = ask("The file to save it as").await?;
        let root = ask("A file with a further root, or nothing").await?;
        let roots = Vec::from_iter(Some(root).filter(|root| !root.is_empty()));
        Ok(Self { url, path, roots })
    }
}

async fn ask(hint: &str) -> Result<String> {
    let answer = Keyboard::new().hint(hint).read::<512>().await?;
    Ok(answer.ok_or(USAGE)?.trim().into())
}
