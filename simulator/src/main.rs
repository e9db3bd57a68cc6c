//! Runs the shipped engine and network backends on a virtual clock and network. See docs/architecture.md.

#![forbid(unsafe_code)]

#[macro_use]
mod trace;

mod checks;
mod client;
mod faults;
mod flaws;
mod os;
mod plan;
mod report;
mod round;
mod run;
mod servers;
mod time;
mod world;

use std::error::Error;
use std::ops::Range;
use std::process::ExitCode;

use flaws::{FLAWS, Flaw};
use run::Run;

const USAGE: &str = "\
Usage: scripts/simulate [--seed N] [--holds N] [--jobs N] [--break FLAW] [--no-grace] [--round N]
       scripts/simulate --flaws | --compare

Runs the engine and the backends for Redis and Memcached on a virtual clock and network, injects faults, and
checks every promise. Exits with 1 on a violation, or if an event never happened. See docs/safety.md.

  --seed      Fixes every choice, and so the last line; 1 by default
  --holds     How many holds to take, at least; 100000 by default
  --jobs      How many processes share the work; one for each processor by default
  --break     Add a flaw that the checks must catch
  --no-grace  Put grace=0 in the URLs
  --round     Run only this round of the seed, and print its whole trace
  --flaws     List the flaws
  --compare   Check that the simulated Redis and Memcached answer as the real ones do

  DISTLOCK_PROFILE=dev   Compile quickly and run slowly";

fn main() -> ExitCode {
    match run() {
        Ok(has_passed) => ExitCode::from(u8::from(!has_passed)),
        Err(error) => {
            eprintln!("simulate: {error}");
            ExitCode::from(2)
        }
    }
}

fn run() -> Result<bool, Box<dyn Error>> {
    let mut arguments = pico_args::Arguments::from_env();
    let jobs = arguments.opt_value_from_str("--jobs")?.map_or_else(std::thread::available_parallelism, Ok)?;
    let run = Run {
        seed: arguments.opt_value_from_str("--seed")?.unwrap_or(1),
        holds: arguments.opt_value_from_str("--holds")?.map_or(100_000, std::num::NonZero::get),
        flaw: arguments.opt_value_from_fn("--break", Flaw::named)?,
        has_grace: !arguments.contains("--no-grace"),
        jobs: jobs.get(),
    };
    let round = arguments.opt_value_from_str("--round")?;
    let batch = arguments.opt_value_from_fn("--batch", parse_range)?;
    let rest = arguments.finish();
    round::treat_panics_as_violations();
    match (rest.join(" ".as_ref()).to_str(), round, batch) {
        (Some("-h" | "--help"), ..) => println!("{USAGE}"),
        (Some("--flaws"), ..) => FLAWS.iter().for_each(|flaw| println!("{:24}{}", flaw.name, flaw.text)),
        (Some("--compare"), ..) => return servers::comparison::run(),
        (Some(""), Some(number), _) => return Ok(run.explain(run.round(number), true)),
        (Some(""), _, Some(rounds)) => run.work(rounds),
        (Some(""), ..) => return run.lead(),
        _ => return Err(format!("unknown arguments {rest:?}; try --help").into()),
    }
    Ok(true)
}

fn parse_range(text: &str) -> Result<Range<u64>, std::num::ParseIntError> {
    let (start, end) = text.split_once("..").unwrap_or_default();
    Ok(start.parse()?..end.parse()?)
}
