//! What a round or a whole run has counted.

macro_rules! counts {
    ($($name:ident = $text:literal,)+) => {
        /// Something that must happen in every run, or the run has not tested it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Count { $($name),+ }

        const TEXTS: &[&str] = &[$($text),+];
    };
}

counts! {
    Hold = "holds",
    Fault = "faults",
    Request = "requests",

    RedisHold = "holds on Redis",
    RedLockHold = "holds on RedLock",
    MemcachedHold = "holds on one Memcached",
    MemcachedQuorumHold = "holds on a Memcached quorum",
    HoldAfterWait = "holds after a wait",
    DirectHandOver = "holds handed over directly",
    SharedHold = "shared holds",
    Permit = "permits",
    ChosenToken = "holds with a chosen token",
    MultiLock = "MultiLocks taken",
    ReEntry = "re-entries",
    Promotion = "promotions",
    Demotion = "demotions",
    Extension = "extensions",
    Renewed = "holds renewed past their first lease",
    Fence = "fencing tokens",
    Resumed = "holds resumed",
    Attached = "holds attached",
    UnlockedByToken = "holds unlocked by token",
    TokenRefused = "hand-overs that came too late",
    DisownedRefused = "calls refused on a disowned hold that had ended",
    Broken = "holds broken by forceUnlock()",
    ScopeRelease = "holds released by a scope",
    MinimumKept = "keys kept for minHold",
    MaximumReached = "holds ended by maxHold",
    Run = "runs of once()",
    Recovery = "runs that recovered an interrupted one",
    ResultFound = "stored results found",
    ResultRefused = "results that could not be stored",
    TimedOut = "waits that ran out",
    Cancelled = "waits cancelled",
    CancelledAsGranted = "waits cancelled just as they were granted",
    Deadlock = "deadlocks reported",
    WaiterKeptPlace = "waiters served before a later one",
    Outage = "calls that met an outage",
    Loss = "losses",
    LossWatched = "losses told by onLost",
    FaultSurvived = "holds that outlived a fault",
    Reclaimed = "holds that outlived a server's forgetting",
    RestartOutwaited = "waits that outlived a restart",
    LateWrite = "late writes refused",
    ExcusedOverlap = "second holders in a case that is not covered",

    Delay = "delays",
    Stall = "stalls",
    Cut = "cuts",
    Pause = "pauses",
    Kill = "kills",
    Drift = "drifting clocks",
    Refusal = "refusals",
    Restart = "restarts",
    Snapshot = "restarts from a snapshot",
    Flush = "flushes",
    PausedFlush = "flushes while a process is paused",
    Eviction = "evictions",
}

pub struct Report {
    pub counts: [u64; TEXTS.len()],
    pub violations: u64,
    /// How often the run came to the place of its flaw.
    pub flaw_visits: u64,
    pub digest: u64,
}

impl Default for Report {
    fn default() -> Self {
        Self { counts: [0; _], violations: 0, flaw_visits: 0, digest: 0 }
    }
}

impl Report {
    pub fn get(&self, what: Count) -> u64 {
        self.counts[what as usize]
    }

    /// The order of additions does not matter.
    pub fn add(&mut self, other: &Self) {
        for (own, more) in self.numbers().zip(other.counts.iter().chain(&other.rest())) {
            *own = own.wrapping_add(*more);
        }
    }

    fn rest(&self) -> [u64; 3] {
        [self.violations, self.flaw_visits, self.digest]
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut u64> {
        self.counts.iter_mut().chain([&mut self.violations, &mut self.flaw_visits, &mut self.digest])
    }

    /// How a worker process passes it on.
    pub fn encode(&self) -> String {
        self.counts.iter().chain(&self.rest()).map(u64::to_string).collect::<Vec<_>>().join(" ")
    }

    pub fn decode(line: &str) -> Option<Self> {
        let (mut report, mut words) = (Self::default(), line.split(' '));
        for number in report.numbers() {
            *number = words.next()?.parse().ok()?;
        }
        Some(report)
    }

    pub fn rows(&self) -> impl Iterator<Item = (&'static str, u64)> {
        TEXTS.iter().copied().zip(self.counts)
    }

    pub fn last_line(&self) -> String {
        let (holds, faults) = (self.get(Count::Hold), self.get(Count::Fault));
        format!("{holds} holds, {faults} faults, {} violations, digest {:016x}", self.violations, self.digest)
    }
}
