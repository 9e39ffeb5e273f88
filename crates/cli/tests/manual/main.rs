//! Every Markdown file of the repository: its snippets can be copied and are compiled, and its
//! links lead somewhere.
//!
//! This is not among the runtime's tests, whose dependencies each of its examples has to build.

mod blocks;
mod page;

use std::fs;

use page::{Page, repository};

/// Its snippets are the files of one project, which `end_to_end/tutorial.rs` builds.
const TUTORIAL: &str = "docs/guide/tutorial.md";

#[track_caller]
fn assert_no_page_has(what: &str, find: impl Fn(&Page) -> Vec<String>) {
    let pages = Page::all();
    assert!(pages.iter().any(|page| page.name == TUTORIAL));
    let mut found = String::new();
    for page in &pages {
        for fault in find(page) {
            found += &format!("\n{}: {fault}", page.name);
        }
    }
    assert!(found.is_empty(), "the manual has {what}:{found}");
}

#[test]
fn no_snippet_has_a_hidden_line() {
    assert_no_page_has("lines that only rustdoc hides", Page::hidden_lines);
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    assert_no_page_has("broken links", Page::broken_links);
}

#[test]
fn every_snippet_is_compiled() {
    let library = fs::read_to_string(repository().join("src/lib.rs")).unwrap();
    let (_, listed) = library.split_once("mod manual").unwrap();
    // The page on `std` needs crates that the runtime does not depend on.
    let listed_by_egui = fs::read_to_string(repository().join("crates/egui/src/lib.rs")).unwrap();
    assert_no_page_has("snippets that nothing compiles", |page| {
        let snippets = page.snippets();
        let is_listed = listed.contains(&format!("\"../{}\"", page.name))
            || listed_by_egui.contains(&format!("\"../../../{}\"", page.name));
        let ignores = snippets.iter().any(|block| block.label.contains("ignore"));
        if page.name == TUTORIAL || snippets.is_empty() {
            vec![]
        } else if !is_listed {
            vec!["add it to `mod manual` in src/lib.rs".into()]
        } else if ignores {
            vec!["a snippet is marked `ignore`".into()]
        } else {
            vec![]
        }
    });
}

fn sample(markdown: &str) -> Page {
    Page {
        name: "docs/sample.md".into(),
        markdown: markdown.into(),
    }
}

#[test]
fn hidden_lines_are_told_from_attributes_and_from_comments_of_other_languages() {
    let page = sample(
        "```rust,no_run\n#![no_std]\n#[test]\n  # a();\n#\n```\n\
         ```sh\n# a comment\n```\n\
         ```\n# b();\n```\n",
    );
    assert_eq!(page.hidden_lines(), ["# a();", "#", "# b();"]);
}

#[test]
fn links_are_checked_against_the_anchors_that_github_makes() {
    let page = sample(
        "# HOME, `main!` and Wi-Fi\n## Twice\n## Twice\n\
         [a](#home-main-and-wi-fi) [b](#twice-1) [c](../README.md#leveret) [d](https://a.example)\n\n\
         | Table |\n|---|\n| [e](#twice-2) [f](../README.md#none) ![g](none.png) |\n",
    );
    assert_eq!(
        page.broken_links(),
        ["#twice-2", "../README.md#none", "none.png"]
    );
}
