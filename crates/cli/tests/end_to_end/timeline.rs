//! `cargo leveret run --trace`.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use crate::crashes::ACCIDENTS;

#[test]
fn the_trace_shows_polls_calls_frames_and_who_woke_whom() {
    ACCIDENTS
        .leveret("run --trace 'a trace.json'")
        .succeeds()
        .prints("all is well");
    let file = fs::read(ACCIDENTS.path().join("a trace.json")).unwrap();
    let mut events: Vec<Value> = serde_json::from_slice(&file).unwrap();
    // As a viewer does.
    let moment = |event: &Value| event["ts"].as_f64().unwrap_or_default();
    events.sort_by(|a, b| moment(a).total_cmp(&moment(b)));

    let (mut names, mut wakers, mut wakes) = (Vec::new(), BTreeMap::new(), Vec::new());
    let mut tracks = BTreeMap::<u64, Vec<&str>>::new();
    for event in &events {
        names.extend([event["name"].as_str(), event["args"]["name"].as_str()]);
        let open = tracks.entry(event["tid"].as_u64().unwrap()).or_default();
        match event["ph"].as_str().unwrap() {
            "B" => open.push(event["name"].as_str().unwrap()),
            "E" => assert!(open.pop().is_some(), "{event}"),
            "s" => _ = wakers.insert(event["id"].as_u64(), open.clone()),
            "f" => wakes.push((wakers[&event["id"].as_u64()].clone(), open.clone())),
            _ => {}
        }
    }

    for name in [
        "thread 1 'main'",
        "core 0",
        "Top frame",
        "gsp::Gpu, command 0x0016",
    ] {
        assert!(names.contains(&Some(name)), "no {name}");
    }
    let by_channel = (
        vec!["task 'MAIN'", "wake task 'READERS' #0"],
        vec!["task 'READERS' #0"],
    );
    assert!(wakes.contains(&by_channel), "{wakes:?}");
    let by_worker = (vec!["ReleaseSemaphore"], vec!["WaitSynchronization1"]);
    assert!(wakes.contains(&by_worker), "{wakes:?}");
}

#[test]
fn a_trace_that_cannot_be_written_stops_the_run_before_it_starts() {
    ACCIDENTS
        .leveret("run --trace absent/trace.json")
        .exits_with(2)
        .prints("cannot write absent/trace.json")
        .omits("all is well");
}
