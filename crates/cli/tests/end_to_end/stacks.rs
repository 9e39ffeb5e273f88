//! What the build knows about stacks, and the stack that tests get.

use crate::crashes::ACCIDENTS;
use crate::project::Project;

fn project(name: &str, body: &str, stack: u32) -> Project {
    let source = include_str!("programs/large_frame.rs").replace("BODY", body);
    let project = Project::program(name, &source.replace("STACK", &stack.to_string()));
    project.extend_manifest("heapless = \"0.9\"");
    project
}

#[test]
fn each_stacks_deepest_use_is_listed_with_what_makes_it_a_lower_bound() {
    let listing = ACCIDENTS
        .leveret("build")
        .succeeds()
        .omits("warning")
        .stderr;
    for (title, size) in [
        ("main", 32768),
        ("fixture_accidents::DIGGER", 8192),
        ("LEVERET_BLOCKING_STACK", 16384),
    ] {
        let is_its_row = |line: &&str| line.contains(&format!(" of {size:<6} {title},"));
        let row = listing.lines().find(is_its_row).expect(&listing);
        let deepest: u32 = row.split_whitespace().next().unwrap().parse().unwrap();
        assert!((3000..size).contains(&deepest), "{row}");
        assert!(row.contains("recursion in fixture_accidents::"), "{row}");
    }
    assert!(listing.contains("or by indirect calls in "), "{listing}");
}

#[test]
fn a_future_larger_than_the_stack_is_built_in_its_slot() {
    ACCIDENTS
        .leveret("run -- future")
        .succeeds()
        .prints("the sum is 9");
}

#[test]
fn a_frame_larger_than_the_main_stack_is_refused_by_name() {
    project("fixture-main-frame", "decode::<40_000>()", 32768)
        .leveret("run")
        .exits_with(1)
        .prints("fixture_main_frame::decode at src/main.rs:")
        .prints("has a frame of 400")
        .prints("raise the option `stack` of `leveret::main!`")
        .omits("Packed");
}

#[test]
fn a_frame_that_fits_the_main_stack_and_not_a_workers_is_refused() {
    let body = "leveret::worker::spawn_blocking(decode::<17_000>).await.unwrap()";
    project("fixture-worker-frame", body, 32768)
        .leveret("build")
        .exits_with(1)
        .prints("fixture_worker_frame::decode at")
        .prints("raise LEVERET_BLOCKING_STACK");
}

#[test]
fn a_frame_that_fits_its_stack_and_could_jump_a_gap_is_refused() {
    project("fixture-huge-frame", "decode::<600_000>()", 1 << 20)
        .leveret("build")
        .exits_with(1)
        .prints("fixture_huge_frame::decode at")
        .prints("could jump the gap of 524288")
        .prints("LEVERET_STACK_GAP");
}

#[test]
fn tests_get_the_programs_main_stack() {
    let project = project("fixture-test-stack", "decode::<1>()", 48 * 1024);
    project.write(
        "tests/fixture_frames.rs",
        "#![no_std]
        #[inline(never)]
        fn fill<const BYTES: usize>() { core::hint::black_box(&mut [0_u8; BYTES]); }
        leveret::tests! {
            fn fits() { fill::<40_000>() }
            fn too_large() { fill::<60_000>() }
        }",
    );
    project
        .leveret("test --test fixture_frames")
        .exits_with(1)
        .prints("test fits ... ok")
        .prints("test too_large ... FAILED")
        .prints("overflowed its stack of 49152 bytes");
}
