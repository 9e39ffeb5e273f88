//! The manual's tutorial, followed block by block as a reader would.

#[path = "../manual/blocks.rs"]
mod blocks;

use std::fs;
use std::path::Path;
use std::process::Command;

use blocks::{Block, blocks_in};
use tempfile::TempDir;

use crate::project::{Project, output, repository};
use crate::ran::{Ran, run};

struct Reader {
    /// The current folder.
    project: Project,
    latest: Option<Ran>,
}

impl Reader {
    fn follow(&mut self, Block { label, code }: &Block) {
        match label.as_str() {
            "sh" => code.lines().for_each(|line| self.enter(line)),
            // Installing the tool, and talking to a program that runs for ever.
            "sh no_run" => {}
            // What the command before it prints.
            "text" => drop(self.latest.take().unwrap().prints(code.trim_end())),
            "toml" => self.project.extend_manifest(code),
            "rust,ignore" => {
                let file = code.lines().next().unwrap().strip_prefix("// ");
                let file = file.expect("a snippet must start with the name of its file");
                self.project.write(file, code);
            }
            _ => panic!("the tutorial has a block of the unknown kind `{label}`"),
        }
    }

    fn enter(&mut self, line: &str) {
        if let Some(folder) = line.strip_prefix("cd ") {
            self.project = Project::at(self.project.path().join(folder));
            return;
        }
        // Each time, since Cargo drops from the lock file what the project does not use yet.
        self.project.use_the_workspaces_versions();
        self.latest = Some(run(&mut self.command(line)).succeeds());
    }

    /// From a line such as `NAME=VALUE cargo WORDS`.
    fn command(&self, line: &str) -> Command {
        let (variables, words) = line.split_once("cargo ").unwrap();
        let mut command = match words.strip_prefix("leveret ") {
            Some(words) => self.project.command(words),
            None => self.project.cargo_command(words),
        };
        let variables = shell_words::split(variables).unwrap();
        command.envs(variables.iter().map(|pair| pair.split_once('=').unwrap()));
        command
    }
}

#[test]
fn the_tutorial_works_as_written() {
    let page = repository().join("docs/guide/tutorial.md");
    // A temporary folder: inside the workspace, the project would join it.
    let dir = TempDir::new().unwrap();
    let mut reader = Reader {
        project: Project::at(dir.path().into()),
        latest: None,
    };
    for block in blocks_in(&fs::read_to_string(&page).unwrap()) {
        reader.follow(&block);
    }

    let packed = fs::read(output("carrots.3dsx")).unwrap();
    assert!(packed.starts_with(b"3DSX"));
    // Kept, since the project's folder is removed.
    let taken = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial.png");
    fs::copy(reader.project.path().join("field.png"), &taken).unwrap();
    let pixels = |path: &Path| image::open(path).unwrap().into_rgb8();
    assert!(
        pixels(&taken) == pixels(&page.with_extension("png")),
        "the screenshot has changed; if that is meant, copy {} to docs/guide",
        taken.display()
    );
}
