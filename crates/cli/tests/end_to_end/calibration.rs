//! The file that `latency` writes gives back the settings of the model that it ran on.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use fastrand::Rng;

use crate::project::leveret_on_examples;
use crate::ran::{Ran, run};

const SWITCHES: [u32; 22] = [
    2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 24, 26, 27, 28,
];
const NO_LOOPBACK: u32 = 13;
/// It makes no difference where a failed socket sets no bit at all.
const NO_ERROR_BITS: u32 = 15;
const NEVER_READY: u32 = 20;
/// Their probes talk to the console itself.
const NEED_LOOPBACK: [u32; 10] = [14, 15, 16, 17, 18, 19, 20, 26, 27, 28];
/// What the program's own instructions may add to the cost of a call.
const OWN_TICKS: u64 = 200;

#[derive(Debug, Default)]
struct Settings {
    facts: BTreeMap<String, String>,
    switches: BTreeMap<u32, String>,
    /// By the kind of row and its name.
    costs: BTreeMap<(String, String), u64>,
}

impl Settings {
    /// Another console, with the same rows.
    fn shuffled(&self, rng: &mut Rng) -> Self {
        let consoles = [("3DS", "268"), ("New 3DS", "268"), ("New 3DS", "804")];
        let (console, megahertz) = rng.choice(consoles).unwrap();
        let facts = [("console", console), ("clock MHz", megahertz)];
        let switches = SWITCHES.map(|id| {
            let is_on = rng.u8(..if id == NO_LOOPBACK { 4 } else { 2 }) == 0;
            (id, if is_on { "on" } else { "off" }.to_owned())
        });
        let costs = self.costs.iter();
        let costs = costs.map(|(row, usual)| (row.clone(), rng.u64(usual / 2..usual * 2)));
        let mut costs: BTreeMap<_, _> = costs.collect();
        // The model has one cost for a receive.
        let row = |name: &str| ("socket call".to_owned(), name.to_owned());
        costs.insert(row("recvfrom, empty"), costs[&row("recvfrom, 512 B")]);
        Self {
            facts: facts.map(|(name, it)| (name.into(), it.into())).into(),
            switches: switches.into(),
            costs,
        }
    }

    fn to_csv(&self) -> String {
        let mut text = "kind,name,min_ticks,median_ticks,p99_ticks,max_ticks,note\n".to_owned();
        for (name, value) in &self.facts {
            text += &format!("fact,{name},,,,,{value}\n");
        }
        for (id, answer) in &self.switches {
            text += &format!("switch,{id},,,,,{answer}\n");
        }
        for ((kind, name), ticks) in &self.costs {
            text += &format!("{kind},\"{name}\",0,{ticks},0,0,\n");
        }
        text
    }

    fn read(path: &Path) -> Self {
        let mut settings = Self::default();
        for row in csv::Reader::from_path(path).unwrap().records() {
            let row = row.unwrap();
            let [kind, name, median, note] = [0, 1, 3, 6].map(|column| row[column].to_owned());
            match kind.as_str() {
                "fact" => drop(settings.facts.insert(name, note)),
                "switch" => {
                    let id = name.split(' ').next().unwrap().parse().unwrap();
                    settings.switches.insert(id, note);
                }
                "kernel call" | "socket call" => {
                    settings.costs.insert((kind, name), median.parse().unwrap());
                }
                _ => {}
            }
        }
        settings
    }
}

fn run_latency(card: &Path, calibration: Option<&str>) -> Ran {
    let mut command = leveret_on_examples("run --example latency");
    command.env("LEVERET_NETWORK", "memory");
    command.env("LEVERET_SDMC", card);
    if let Some(text) = calibration {
        let file = card.join("given.csv");
        fs::write(&file, text).unwrap();
        command.env("LEVERET_CALIBRATION", file);
    }
    run(&mut command)
}

fn measure(given: Option<&Settings>) -> Settings {
    let card = tempfile::tempdir().unwrap();
    run_latency(card.path(), given.map(Settings::to_csv).as_deref()).succeeds();
    Settings::read(&card.path().join("leveret/latency.csv"))
}

#[test]
fn random_settings_come_back() {
    let usual = measure(None);
    assert!(usual.switches.keys().eq(&SWITCHES));
    assert_eq!(usual.costs.len(), 21);
    let rounds = std::env::var("LEVERET_SEEDS").map_or(2, |count| count.parse().unwrap());
    for seed in 0..2 * rounds {
        let given = usual.shuffled(&mut Rng::with_seed(seed));
        let found = measure(Some(&given));
        let lacks_loopback = given.switches[&NO_LOOPBACK] == "on";
        assert_eq!(found.facts["console"], given.facts["console"]);
        // The loop that times the clock has a few instructions of its own.
        let megahertz = |it: &Settings| it.facts["clock MHz"].parse::<u32>().unwrap();
        let percent = 100 * megahertz(&found) / megahertz(&given);
        assert!((97..=100).contains(&percent), "seed {seed}: {found:?}");
        for (id, answer) in &found.switches {
            let is_hidden = lacks_loopback && NEED_LOOPBACK.contains(id)
                || *id == NO_ERROR_BITS && given.switches[&NEVER_READY] == "on";
            let is_right = is_hidden && answer == "unknown" || *answer == given.switches[id];
            assert!(
                is_right,
                "seed {seed}: switch {id} is {answer} in {given:?}"
            );
        }
        for (row, ticks) in &found.costs {
            let cost = given.costs[row];
            let is_near = (cost..cost + OWN_TICKS).contains(&(ticks + 8));
            assert!(is_near, "seed {seed}: {row:?} costs {cost}, not {ticks}");
        }
        assert!(lacks_loopback || found.costs.len() == given.costs.len());
    }
}

#[test]
fn a_malformed_file_is_refused_with_its_line() {
    let card = tempfile::tempdir().unwrap();
    let text = Settings::default().to_csv() + "switch,13,,,,,off\nswitch,14,,,,,perhaps\n";
    run_latency(card.path(), Some(&text))
        .exits_with(2)
        .prints("given.csv: line 3: a switch is on, off or unknown, not `perhaps`");
}
