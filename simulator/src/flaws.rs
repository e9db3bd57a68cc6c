//! Bugs that `--break` puts into the shipped code, to show that the checks find them.

use crate::plan::{Plan, Protocol, SHORTEST_FAULT_GAP, Weather};
use crate::report::Count;
use crate::time::MILLISECOND;
use crate::world::world;

pub struct Flaw {
    pub name: &'static str,
    pub text: &'static str,
    /// Each replaces a text in the Lua scripts. A flaw with none is a `flaw!` of this name in `core`.
    edits: &'static [(&'static str, &'static str)],
    /// Leaves out the rounds that cannot show it.
    shows_in: fn(&Plan) -> bool,
}

pub const FLAWS: &[Flaw] = &[
    Flaw {
        name: "expired-reservation",
        text: "A waiter enters on a reservation that has run out",
        shows_in: |plan| plan.protocol == Protocol::Redis && plan.weather >= Weather::Stormy,
        edits: &[
            (
                "admit(heir or id, wanted, RESERVATION)",
                "admit(heir or id, wanted, RESERVATION) redis.call('SET', id, wanted, 'PX', 9000)",
            ),
            ("is_unused and holds(ticket) == mode", "is_unused and redis.call('GET', ticket) == mode"),
        ],
    },
    Flaw {
        name: "short-hand-over",
        text: "A waiter is told that it has the whole hold, but has only a reservation",
        shows_in: |plan| plan.is_crowded,
        edits: &[("admit(heir, wanted, length)", "admit(heir, wanted, RESERVATION)")],
    },
    Flaw {
        name: "hand-over-in-grace",
        text: "A hold is handed over whatever the marker says",
        shows_in: |plan| plan.is_crowded && is_forgetful(plan) && plan.common_fault == Count::Eviction,
        edits: &[("(expected == '' or is_marker(marker_name, expected))", "true")],
    },
    Flaw {
        name: "lease-from-message",
        text: "A lease that was handed over counts from the message, not from the latest look",
        shows_in: |plan| plan.is_crowded,
        edits: &[],
    },
    Flaw {
        name: "stale-hand-over",
        text: "A waiter enters on the message of a hold that had ended before its latest look",
        shows_in: |plan| plan.is_crowded && plan.weather == Weather::Forgetful,
        edits: &[],
    },
    Flaw {
        name: "hang-up-hands-over",
        text: "A waiter takes the end of its connection for the message of a hand-over",
        shows_in: |plan| plan.is_crowded && plan.weather > Weather::Calm,
        edits: &[],
    },
    Flaw {
        name: "heir-keeps-token",
        text: "A waiter keeps its token after a look that went unanswered",
        shows_in: |plan| plan.is_crowded && plan.weather == Weather::Mild && plan.common_fault == Count::Cut,
        edits: &[],
    },
    Flaw {
        name: "heir-keeps-hold",
        text: "A waiter that gives up does not release what it may have been handed",
        shows_in: |plan| plan.is_crowded && plan.weather == Weather::Calm && plan.latency > MILLISECOND,
        edits: &[],
    },
    Flaw {
        name: "disowned-re-entry",
        text: "Re-entry on a disowned hold does not ask the server",
        shows_in: |_| true,
        edits: &[],
    },
    Flaw {
        name: "no-owner-check",
        text: "A release frees the key, whoever holds it",
        shows_in: |plan| plan.protocol == Protocol::Redis,
        edits: &[("operation == 'release' and value == token and", "operation == 'release' and value and")],
    },
    Flaw {
        name: "minority",
        text: "A quorum takes one server less than a majority for enough",
        shows_in: |plan| plan.nodes > 1,
        edits: &[],
    },
    Flaw {
        name: "no-drift-allowance",
        text: "A hold is certain for its whole lease, although clocks drift",
        shows_in: |plan| plan.protocol == Protocol::Redis && plan.weather > Weather::Calm,
        edits: &[],
    },
    Flaw {
        name: "lease-from-reply",
        text: "A renewed lease counts from the reply, not from the request",
        shows_in: |plan| {
            plan.protocol == Protocol::Redis && plan.weather > Weather::Calm && plan.long_work < 10
        },
        edits: &[],
    },
    Flaw {
        name: "late-result",
        text: "A run of once() stores its result, whoever holds the lock",
        shows_in: |plan| {
            plan.protocol == Protocol::Redis && plan.has_force_unlock && plan.weather == Weather::Calm
        },
        edits: &[
            ("if token ~= '' and redis.pcall('GET', lock) ~= token then return 0 end", ""),
            ("stored ~= record and version(stored) >= version(record)", "false"),
        ],
    },
    Flaw {
        name: "silent-loss",
        text: "unlock() does not throw for a lost hold",
        shows_in: |_| true,
        edits: &[],
    },
    Flaw {
        name: "fence-in-seconds",
        text: "Fencing tokens come from a coarse clock alone",
        shows_in: |plan| plan.protocol == Protocol::Redis,
        edits: &[(
            "math.max(previous + 1, tonumber(time[1]) * 1000000 + tonumber(time[2]))",
            "tonumber(time[1])",
        )],
    },
    Flaw {
        name: "last-in-first-out",
        text: "A new waiter goes to the front of the queue",
        shows_in: |plan| plan.protocol == Protocol::Redis && plan.nodes == 1 && plan.weather == Weather::Calm,
        edits: &[("integer(math.max(score(last[#last]) or 0, 0) + 1)", "integer(2 ^ 50 - queue_time())")],
    },
    Flaw {
        name: "endless-queue",
        text: "The queue of a key has no expiry",
        shows_in: |plan| plan.protocol == Protocol::Redis && plan.weather >= Weather::Stormy,
        edits: &[("redis.call('PEXPIRE', waiters, life)", "")],
    },
    Flaw {
        name: "no-second-renewal",
        text: "A renewal that has failed is not tried again",
        shows_in: |plan| {
            plan.weather == Weather::Mild
                && plan.common_fault == Count::Refusal
                && plan.long_work < 10
                && plan.nodes == 1
        },
        edits: &[],
    },
    Flaw { name: "no-grace", text: "A new epoch is settled at once", shows_in: is_forgetful, edits: &[] },
    Flaw {
        name: "no-looks",
        text: "A holder does not look at its holds between renewals",
        shows_in: |plan| has_many_flushes(plan) && plan.nodes == 1,
        edits: &[],
    },
    Flaw {
        name: "no-reclaim",
        text: "A holder gives up what its server has forgotten",
        shows_in: is_forgetful,
        edits: &[],
    },
    Flaw {
        name: "unheeded-look",
        text: "A look that finds a hold deleted does not end it",
        shows_in: |plan| plan.has_force_unlock && plan.long_work < 10 && plan.weather == Weather::Calm,
        edits: &[],
    },
    Flaw {
        name: "reclaim-in-old-epoch",
        text: "A hold that forceUnlock() has broken is reclaimed",
        shows_in: |plan| plan.has_force_unlock && plan.nodes == 1,
        edits: &[],
    },
    Flaw {
        name: "reclaim-after-grace",
        text: "A hold is reclaimed from a server that has let others in",
        shows_in: |plan| is_forgetful(plan) && plan.nodes == 1 && plan.common_fault == Count::PausedFlush,
        edits: &[],
    },
    Flaw {
        name: "trusted-snapshot",
        text: "The marker in a snapshot counts after the restart",
        shows_in: has_many_snapshots,
        edits: &[("if run_id == own_run_id then", "if run_id then")],
    },
    Flaw {
        name: "snapshot-wins",
        text: "A hold that a snapshot has brought back keeps its key from the live holder",
        shows_in: has_many_snapshots,
        edits: &[("is_ours and may_replace", "false")],
    },
    Flaw {
        name: "uncounted-clients",
        text: "A caller skips the grace although the server has other clients",
        shows_in: |plan| is_one_redis(plan) && has_many_flushes(plan) && !plan.has_old_servers,
        edits: &[("clients_channel)[2] == 1", "clients_channel)[2] >= 1")],
    },
    Flaw {
        name: "impatient-waiter",
        text: "A wait ends when its server restarts",
        shows_in: |plan| {
            plan.weather == Weather::Mild
                && plan.common_fault == Count::Restart
                && plan.nodes == 1
                && plan.timeout < 0.2
        },
        edits: &[],
    },
];

fn is_forgetful(plan: &Plan) -> bool {
    plan.weather == Weather::Forgetful
}

fn is_one_redis(plan: &Plan) -> bool {
    (plan.protocol, plan.nodes) == (Protocol::Redis, 1)
}

fn has_many_flushes(plan: &Plan) -> bool {
    is_forgetful(plan) && plan.common_fault == Count::Flush
}

fn has_many_snapshots(plan: &Plan) -> bool {
    plan.is_crowded && is_forgetful(plan) && plan.common_fault == Count::Snapshot && plan.long_work < 10
}

impl Flaw {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        FLAWS.iter().find(|flaw| flaw.name == name).ok_or_else(|| "there is no such flaw; see --flaws".into())
    }

    /// The more faults a round has, the sooner a flaw shows.
    pub fn may_show_in(&self, plan: &Plan) -> bool {
        plan.fault_gap == SHORTEST_FAULT_GAP && (self.shows_in)(plan)
    }

    /// Only a script that has the texts of all edits is changed.
    pub fn edit_script(&self, source: String) -> String {
        if self.edits.is_empty() || !self.edits.iter().all(|(old, _)| source.contains(old)) {
            return source;
        }
        world().report.borrow_mut().flaw_visits += 1;
        self.edits.iter().fold(source, |source, (old, new)| source.replace(old, new))
    }
}

pub fn visit_hook(name: &str) -> bool {
    let is_on = world().flaw.is_some_and(|flaw| flaw.name == name);
    world().report.borrow_mut().flaw_visits += u64::from(is_on);
    is_on
}
