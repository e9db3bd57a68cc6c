//! Holds the simulated servers to the real ones: both get the same requests, and must give the same answers.
//!
//! The requests are those of simulated rounds, so a command that the backend starts to use is compared at once,
//! and random ones, which reach the corners that the backend meets only under faults.

use std::error::Error;

use fastrand::Rng;

use super::real::RealServer;
use super::{Output, Refusal};
use crate::plan::{Plan, Protocol, Weather};
use crate::round::{self, Round};
use crate::world::World;

const REQUESTS: usize = 2000;

pub fn run() -> Result<bool, Box<dyn Error>> {
    for protocol in [Protocol::Redis, Protocol::Memcached] {
        let (mut random, mut compared) = (Rng::with_seed(1), [0; 2]);
        for number in 0.. {
            // A replay stops early on a slow machine, so it may take many.
            if compared.iter().all(|count| *count >= REQUESTS) && number >= 6 {
                break;
            }
            let requests = record(protocol, number)?;
            compared[0] += RealServer::start(protocol)?.compare(&requests, None)?;
            let (requests, refusal) = match protocol {
                Protocol::Redis => {
                    let refusals = [None, Some(Refusal::OutOfMemory), Some(Refusal::NoReplicas)];
                    (draw(&mut random, redis_request), refusals[number as usize % refusals.len()])
                }
                Protocol::Memcached => (draw(&mut random, memcached_request), None),
            };
            compared[1] += RealServer::start(protocol)?.compare(&requests, refusal)?;
        }
        RealServer::start(protocol)?.compare_expiry()?;
        println!(
            "{protocol:?}: the same answers to {} recorded and {} random requests",
            compared[0], compared[1]
        );
    }
    Ok(true)
}

/// What the first server gets in a round with long leases.
fn record(protocol: Protocol, number: u64) -> Result<Output, String> {
    let world = Round { seed: 0, number, flaw: None, has_grace: false }.begin(false, |plan| {
        let (nodes, permits) = if number.is_multiple_of(2) { (1, 2) } else { (3, 1) };
        let permits = if protocol == Protocol::Redis { permits } else { 1 };
        let (weather, has_old_servers, has_short_leases) = (Weather::Calm, false, false);
        *plan = Plan { protocol, nodes, permits, weather, has_old_servers, has_short_leases, ..*plan };
    });
    world.nodes[0].recording.replace(Some(Output::new()));
    round::run_to_end();
    World::leave();
    world.violation.take().map_or(Ok(world.nodes[0].recording.take().unwrap_or_default()), Err)
}

fn draw(random: &mut Rng, request: fn(&mut Rng) -> Vec<u8>) -> Output {
    (0..1000).map(|_| (0, request(random))).collect()
}

/// Replaces each word that has alternatives, such as `a|b`, with one of them.
fn fill_in(random: &mut Rng, patterns: &[&str]) -> Vec<String> {
    let pattern = patterns[random.usize(..patterns.len())].replace("KEY", "a|b|c").replace("NAME", "x|y|z");
    let choose = |word: &str| random.choice(word.split('|').collect::<Vec<_>>()).unwrap_or_default().into();
    pattern.split(' ').map(choose).collect()
}

fn redis_request(random: &mut Rng) -> Vec<u8> {
    const COMMANDS: &[&str] = &[
        "GET|EXISTS|TYPE|PTTL|PERSIST|ZCARD|DEL KEY",
        "GET|PTTL KEY",
        "DEL|MGET KEY KEY",
        "SET KEY NAME",
        "SET KEY NAME NX PX 50000|0",
        "SET KEY NAME PX 900000",
        "GETRANGE KEY 0 0|5",
        "PEXPIRE KEY 70000|0|-1",
        "PEXPIREAT KEY 1|9000000000000",
        "HSET KEY NAME NAME",
        "HGET|HDEL|ZREM|ZRANK|ZSCORE KEY NAME",
        "ZADD KEY 1|2|-4503599627370496|+inf NAME",
        "ZADD KEY NX 1|3 NAME",
        "ZPOPMIN KEY",
        "ZRANGE KEY 0|1|-1|-2|-9 0|-1|9",
        "ZRANGE KEY 0|-2 0|-1 WITHSCORES",
        "ZREMRANGEBYSCORE KEY -inf 1|2",
        "PUBLISH KEY NAME",
        "PUBSUB NUMSUB KEY",
    ];
    // They show how replies reach Lua and come back, and that a write lets a full server take more.
    const SCRIPTS: &[&str] = &[
        "return redis.pcall(unpack(ARGV))",
        "return redis.call(unpack(ARGV))",
        "return #redis.call('INFO', 'server'):match('run_id:(%x+).*uptime_in_seconds:%d') == 40",
        "return redis.call('INFO', 'replication'):match('master_replid2:0+')",
        "local reply = redis.pcall(unpack(ARGV)); return {type(reply), reply == false, 1.9, nil, 1}",
        "redis.pcall('DEL', 'none'); return redis.pcall(unpack(ARGV))",
    ];
    let mut words = vec!["EVAL".into(), SCRIPTS[random.usize(..SCRIPTS.len())].into(), "0".into()];
    words.extend(fill_in(random, COMMANDS));
    redis_bytes(&words)
}

pub(super) fn redis_bytes(words: &[impl AsRef<str>]) -> Vec<u8> {
    let body: String =
        words.iter().map(AsRef::as_ref).map(|word| format!("${}\r\n{word}\r\n", word.len())).collect();
    format!("*{}\r\n{body}", words.len()).into()
}

fn memcached_request(random: &mut Rng) -> Vec<u8> {
    const COMMANDS: &[&str] = &[
        "add|set|append KEY 0|4 0|600|2592001 1\r\nv",
        "cas KEY 0 600|2592001 1 CAS\r\nw",
        "gets|gets|delete KEY",
        "mg KEY v s f c t",
        "md KEY CCAS",
        "mn",
    ];
    // Early in the run, a small number is often an item's CAS.
    let line = fill_in(random, COMMANDS).join(" ").replace("CAS", &random.u8(1..12).to_string());
    format!("{line}\r\n").into()
}
