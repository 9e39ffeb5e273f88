//! One Markdown file, read as rustdoc and GitHub read it.

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use walkdir::{DirEntry, WalkDir};

use crate::blocks::{Block, blocks_in, text_until};

pub fn repository() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.ancestors().nth(2).unwrap()
}

pub struct Page {
    /// Its path in the repository.
    pub name: String,
    pub markdown: String,
}

impl Page {
    pub fn all() -> Vec<Self> {
        let is_source = |entry: &DirEntry| {
            let name = entry.file_name();
            let is_built = name == "target" || entry.path().join("CACHEDIR.TAG").exists();
            entry.depth() == 0 || !(is_built || name == ".git" || name == "wip")
        };
        let entries = WalkDir::new(repository()).sort_by_file_name().into_iter();
        let paths = entries.filter_entry(is_source);
        let paths = paths.map(|entry| entry.unwrap().into_path());
        let pages = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
        pages.map(|path| Self::read(&path)).collect()
    }

    fn read(path: &Path) -> Self {
        let name = path.strip_prefix(repository()).unwrap();
        Self {
            name: name.to_str().unwrap().replace('\\', "/"),
            markdown: fs::read_to_string(path).unwrap(),
        }
    }

    /// The blocks of Rust. To rustdoc, a block with no label is one.
    pub fn snippets(&self) -> Vec<Block> {
        let mut blocks = blocks_in(&self.markdown);
        blocks.retain(|block| block.label.is_empty() || block.label.starts_with("rust"));
        blocks
    }

    pub fn hidden_lines(&self) -> Vec<String> {
        let snippets = self.snippets();
        let lines = snippets.iter().flat_map(|block| block.code.lines());
        let is_hidden = |line: &&str| line.split_whitespace().next() == Some("#");
        let hidden = lines.map(str::trim).filter(is_hidden);
        hidden.map(String::from).collect()
    }

    pub fn broken_links(&self) -> Vec<String> {
        let events = Parser::new_ext(&self.markdown, Options::ENABLE_TABLES);
        let links = events.filter_map(|event| match event {
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                Some(dest_url.into_string())
            }
            _ => None,
        });
        let is_broken = |link: &String| !link.contains("://") && !self.reaches(link);
        links.filter(is_broken).collect()
    }

    fn reaches(&self, link: &str) -> bool {
        let beside = |file| repository().join(&self.name).with_file_name(file);
        match link.split_once('#') {
            None => beside(link).exists(),
            Some(("", anchor)) => self.has_anchor(anchor),
            Some((file, anchor)) => {
                beside(file).is_file() && Self::read(&beside(file)).has_anchor(anchor)
            }
        }
    }

    fn has_anchor(&self, wanted: &str) -> bool {
        let mut events = Parser::new(&self.markdown);
        let mut earlier = Vec::new();
        while let Some(event) = events.next() {
            let Event::Start(Tag::Heading { level, .. }) = event else {
                continue;
            };
            let slug = slug(&text_until(&mut events, TagEnd::Heading(level)));
            let anchor = match earlier.iter().filter(|&other| *other == slug).count() {
                0 => slug.clone(),
                repeats => format!("{slug}-{repeats}"),
            };
            if anchor == wanted {
                return true;
            }
            earlier.push(slug);
        }
        false
    }
}

fn slug(heading: &str) -> String {
    let mut slug = heading.to_lowercase().replace(' ', "-");
    slug.retain(|character| character.is_alphanumeric() || "-_".contains(character));
    slug
}
