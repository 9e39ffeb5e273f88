//! The blocks of code in a page of Markdown.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

pub struct Block {
    /// What follows the opening fence, such as `rust,no_run`.
    pub label: String,
    pub code: String,
}

pub fn blocks_in(markdown: &str) -> Vec<Block> {
    let mut events = Parser::new(markdown);
    let mut blocks = Vec::new();
    while let Some(event) = events.next() {
        let label = match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(label))) => label.into_string(),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => String::new(),
            _ => continue,
        };
        let code = text_until(&mut events, TagEnd::CodeBlock);
        blocks.push(Block { label, code });
    }
    blocks
}

/// Takes the events up to `end`, and gives their text without its markup.
pub fn text_until(events: &mut Parser<'_>, end: TagEnd) -> String {
    let inside = events.take_while(|event| *event != Event::End(end));
    inside
        .filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(text.into_string()),
            _ => None,
        })
        .collect()
}
