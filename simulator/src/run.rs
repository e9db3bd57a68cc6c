//! A whole run. Its rounds go to worker processes in batches, because a round frees little of its memory.

use std::collections::VecDeque;
use std::error::Error;
use std::ops::Range;
use std::process::{Child, Command, Stdio};

use crate::flaws::Flaw;
use crate::report::{Count, Report};
use crate::round::{self, Round};
use crate::trace::with_short_ids;

const ROUNDS_PER_BATCH: u64 = 25;
const TRACE_LINES: usize = 60;
/// A shorter run can miss a rare event by chance.
const HOLDS_FOR_EVERY_EVENT: u64 = 20_000;

pub struct Run {
    pub seed: u64,
    pub holds: u64,
    pub flaw: Option<&'static Flaw>,
    pub has_grace: bool,
    pub jobs: usize,
}

impl Run {
    /// True if it passed. It stops at the first round that fails, however many jobs there are.
    pub fn lead(&self) -> Result<bool, Box<dyn Error>> {
        let rounds = self.holds.div_ceil(round::HOLDS);
        let mut firsts = (0..rounds).step_by(ROUNDS_PER_BATCH as usize);
        let (mut workers, mut total) = (VecDeque::new(), Report::default());
        while total.violations == 0 {
            for first in firsts.by_ref().take(self.jobs - workers.len()) {
                workers.push_back(Worker::start(self, first..rounds.min(first + ROUNDS_PER_BATCH))?);
            }
            let Some(worker) = workers.pop_front() else { break };
            total.add(&worker.finish()?);
        }
        let mut has_passed = total.violations == 0;
        if has_passed {
            for (text, count) in total.rows() {
                let is_missed = count == 0 && total.get(Count::Hold) >= HOLDS_FOR_EVERY_EVENT;
                println!(
                    "{count:>10}  {text}{}",
                    if is_missed { ": FAILED, this never happened" } else { "" }
                );
                has_passed &= !is_missed;
            }
        }
        if let Some(flaw) = self.flaw.filter(|_| total.flaw_visits == 0) {
            return Err(
                format!("the flaw {} changed nothing: its hook or its Lua text is gone", flaw.name).into()
            );
        }
        println!("{}", total.last_line());
        Ok(has_passed)
    }

    /// What a worker does. Its last line is its report.
    pub fn work(&self, rounds: Range<u64>) {
        let mut total = Report::default();
        for round in rounds.map(|number| self.round(number)) {
            total.add(&round.run(false).report.borrow());
            if total.violations > 0 {
                self.explain(round, false);
                break;
            }
        }
        println!("{}", total.encode());
    }

    /// The options that make another process run the same rounds.
    fn options(&self) -> String {
        let flaw = self.flaw.map(|flaw| format!(" --break {}", flaw.name)).unwrap_or_default();
        format!("--seed {}{flaw}{}", self.seed, if self.has_grace { "" } else { " --no-grace" })
    }

    pub fn round(&self, number: u64) -> Round {
        Round { seed: self.seed, number, flaw: self.flaw, has_grace: self.has_grace }
    }

    /// Runs a round with a trace, and prints the `whole` of that or its end. True if it passed.
    pub fn explain(&self, round: Round, is_whole: bool) -> bool {
        let world = round.run(true);
        let (trace, violation) = (world.trace.as_ref().expect("it is traced"), world.violation.take());
        println!("{:?}", world.plan);
        match &violation {
            Some(violation) if !is_whole => println!("{}", trace.before(violation, TRACE_LINES)),
            _ => println!("{}", trace.whole()),
        }
        if let Some(violation) = &violation {
            println!("Seed {}, round {}: {}", self.seed, round.number, with_short_ids(violation));
            println!("For its whole trace: scripts/simulate {} --round {}", self.options(), round.number);
        }
        violation.is_none()
    }
}

/// Dropping it ends its process.
struct Worker(Child, Range<u64>);

impl Worker {
    fn start(run: &Run, rounds: Range<u64>) -> std::io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(run.options().split(' ')).args(["--batch", &format!("{rounds:?}")]);
        // A seventh of the time goes into malloc(), and a larger cache halves that.
        command.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=4096");
        Ok(Self(command.stdout(Stdio::piped()).spawn()?, rounds))
    }

    fn finish(mut self) -> Result<Report, Box<dyn Error>> {
        let output = std::io::read_to_string(self.0.stdout.take().expect("it is piped"))?;
        let (explanation, report) = output.trim_end().rsplit_once('\n').unwrap_or(("", output.trim_end()));
        explanation.lines().for_each(|line| println!("{line}"));
        let status = self.0.wait()?;
        Ok(Report::decode(report)
            .ok_or_else(|| format!("the worker for rounds {:?} ended with {status}", self.1))?)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
