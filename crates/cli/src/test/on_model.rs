//! Runs tests on the ARM model: one process for each test and seed, on all cores.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};

use super::case::{Case, Outcome, Rig};
use super::report::Report;
use super::seeds::Seeds;
use super::suites::Suite;
use crate::args::TestArgs;
use crate::model::Model;
use crate::project::Project;

const DEFAULT_MAX_INSTRUCTIONS: NonZero<u64> = NonZero::new(2_000_000_000).unwrap();
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// Returns whether no test failed.
pub fn run(
    project: &Project,
    suites: &[Suite],
    args: &TestArgs,
    seeds: Seeds,
    timeout: Option<Duration>,
) -> Result<bool> {
    let rig = Rig {
        model: Model::find(project)?,
        max_instructions: args.max_instructions.unwrap_or(DEFAULT_MAX_INSTRUCTIONS),
        timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
    };
    let cases = select(&rig, suites, args)?;
    let mut report = Report::start(args, cases.len(), &seeds);
    run_all(&rig, &cases, &seeds, &mut report)?;
    Ok(report.finish())
}

fn select<'a>(rig: &Rig, suites: &'a [Suite], args: &TestArgs) -> Result<Vec<Case<'a>>> {
    let mut cases = Vec::new();
    for suite in suites {
        cases.extend(rig.list(suite)?);
    }
    let Some(filter) = &args.filter else {
        return Ok(cases);
    };
    let total = cases.len();
    if args.exact {
        cases.retain(|case| case.name == *filter);
    } else {
        cases.retain(|case| case.name.contains(filter));
    }
    if cases.is_empty() {
        bail!("no test matches `{filter}`, of {total} in all");
    }
    Ok(cases)
}

/// The runs of one test that have ended so far.
#[derive(Default)]
struct Progress {
    runs: u64,
    outcome: Option<Outcome>,
}

impl Progress {
    /// Keeps the failure with the lowest seed; failing that, a pass beats a skip.
    fn record(&mut self, new: Outcome) {
        self.runs += 1;
        let replaces = match (&self.outcome, &new) {
            (Some(Outcome::Failed(old)), Outcome::Failed(new)) => new.seed < old.seed,
            (Some(Outcome::Failed(_)), _) | (Some(Outcome::Passed), Outcome::Skipped) => false,
            _ => true,
        };
        if replaces {
            self.outcome = Some(new);
        }
    }
}

fn run_all<'a>(
    rig: &Rig,
    cases: &'a [Case<'a>],
    seeds: &Seeds,
    report: &mut Report<'a>,
) -> Result<()> {
    let has_failed: Vec<AtomicBool> = cases.iter().map(|_| AtomicBool::new(false)).collect();
    let jobs = (0..cases.len()).flat_map(|index| seeds.clone().map(move |seed| (index, seed)));
    let jobs = Mutex::new(jobs);
    let next_job = || jobs.lock().ok()?.next();

    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            let (sender, has_failed) = (sender.clone(), &has_failed);
            scope.spawn(move || {
                while let Some((index, seed)) = next_job() {
                    // One failure settles a test; a hang would otherwise cost its limit per seed.
                    let outcome = if has_failed[index].load(Relaxed) {
                        Ok(Outcome::Skipped)
                    } else {
                        rig.run(&cases[index], seed)
                    };
                    if matches!(outcome, Ok(Outcome::Failed(_))) {
                        has_failed[index].store(true, Relaxed);
                    }
                    if sender.send((index, outcome)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);

        let mut progress: Vec<Progress> = cases.iter().map(|_| Progress::default()).collect();
        for (index, outcome) in results {
            let progress = &mut progress[index];
            progress.record(outcome?);
            if progress.runs > seeds.end() - seeds.start()
                && let Some(outcome) = progress.outcome.take()
            {
                report.record(&cases[index], outcome);
            }
        }
        Ok(())
    })
}
