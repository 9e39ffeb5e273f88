//! Programs that have a heap, on the ARM model and on the desktop.

use crate::project::Project;
use crate::ran::{Ran, run};

fn project(name: &str, default_features: &str) -> Project {
    let project = Project::program(name, include_str!("programs/heap.rs"));
    project.extend_manifest(&format!(
        "serde_json = {{ version = \"1\", default-features = false, features = [\"alloc\"] }}\n\
         [features]\nfree = []\ndefault = [{default_features}]"
    ));
    project
}

fn on_arm_and_desktop(project: &Project, case: &str) -> [Ran; 2] {
    let on_arm = project.leveret(&format!("run -- {case}"));
    [on_arm, project.cargo(&format!("run -- {case}"))]
}

#[test]
fn a_heap_of_a_stated_size_is_listed_shared_and_enforced() {
    let project = project("fixture-heap", "");
    project.leveret("build").succeeds().prints("1048576 heap");

    for ran in on_arm_and_desktop(&project, "json") {
        ran.succeeds()
            .prints(r#"{"leaps":[1,2.5,3],"name":"leveret"}"#)
            .prints("size: 1048576");
    }
    for ran in on_arm_and_desktop(&project, "threads") {
        let printed = ran.succeeds().stdout;
        assert!(
            printed.lines().any(|line| line == "0 bytes leaked"),
            "{printed}"
        );
    }
    for ran in on_arm_and_desktop(&project, "fill") {
        let printed = ran.succeeds().prints("900000 bytes fit again").stdout;
        assert!(
            printed
                .lines()
                .any(|line| line == "3 blocks fit" || line == "4 blocks fit")
        );
    }
    for ran in on_arm_and_desktop(&project, "exhaust") {
        ran.exits_with(101)
            .prints("memory allocation of 200000000 bytes failed")
            .prints("the heap has 1048576 bytes, of which")
            .prints("raise the size in `leveret::heap!`");
    }
}

#[test]
fn a_heap_of_the_free_memory_grows_and_leaves_room_for_stacks() {
    let project = project("fixture-free-heap", "\"free\"");
    let listed = project.leveret("build").succeeds();
    listed.prints("and a heap that grows into the free memory");

    let mut fill = project.command("run -- fill");
    let filled = run(fill.env("LEVERET_OLD_3DS", "1")).succeeds();
    let printed = filled
        .prints("a thread still starts")
        .prints("900000 bytes fit again")
        .stdout;
    let blocks = printed
        .lines()
        .find_map(|line| line.strip_suffix(" blocks fit"));
    let mebibytes = blocks.unwrap().parse::<u32>().unwrap() * 250 / 1024;
    assert_eq!(
        mebibytes, 59,
        "of 64, less the program and the reserve of 4"
    );

    project.leveret("run -- threads").succeeds();
    project
        .leveret("run -- exhaust")
        .exits_with(101)
        .prints("memory allocation of 200000000 bytes failed")
        .prints("the system has too little left");
}
