//! Keeping locks through a server's forgetting.
//!
//! A server's *epoch* lasts from one restart, flush or failover to the next. A marker on the server names it, so
//! a client that finds none, or one from before a restart, knows that locks may be gone. It makes a new marker,
//! which begins the *grace*:
//!
//! | marker | a caller | a holder from an earlier epoch |
//! |---|---|---|
//! | `Young` | waits | writes its hold again where there is room |
//! | `Restored`: young, and keys of an earlier epoch are back | waits | also replaces a lock of ours that nobody has reclaimed |
//! | `Settled` | may enter | has lost, unless its hold is still there |
//!
//! The first client to have seen a young marker for the length of the grace settles it. Every write counts only by
//! the marker that is read after it. So the server's own order decides, and no two clocks are compared.

use std::time::Duration;

use crate::clock::Instant;
use crate::sys::random_id;

/// The default stands for one that is not known, as where the marker is out of reach.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Epoch(pub u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Young,
    Restored,
    Settled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Marker {
    pub epoch: Epoch,
    pub phase: Phase,
}

impl Marker {
    /// What a server without one counts as.
    pub const HIDDEN: Self = Self { epoch: Epoch(0), phase: Phase::Settled };

    pub fn new(phase: Phase) -> Self {
        Self { epoch: Epoch(random_id().as_u64_pair().1), phase }
    }

    /// `<epoch in hex> <phase>`, and then whatever the backend adds.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut words = str::from_utf8(text).ok()?.split(' ');
        let epoch = Epoch(u64::from_str_radix(words.next()?, 16).ok()?);
        let phase = words.next()?;
        [Phase::Settled, Phase::Young, Phase::Restored]
            .into_iter()
            .find(|one| one.name() == phase)
            .map(|phase| Self { epoch, phase })
    }

    pub fn text(self) -> String {
        format!("{:016x} {}", self.epoch.0, self.phase.name())
    }

    pub fn is_settled(self) -> bool {
        self.phase == Phase::Settled
    }
}

impl Phase {
    fn name(self) -> &'static str {
        match self {
            Self::Young => "young",
            Self::Restored => "restored",
            Self::Settled => "settled",
        }
    }
}

/// What one connection has seen of the marker, and when it first saw that epoch.
#[derive(Debug, Default)]
pub struct MarkerView(Option<(Marker, Instant)>);

impl MarkerView {
    pub fn hidden() -> Self {
        Self(Some((Marker::HIDDEN, Instant::now())))
    }

    pub fn marker(&self) -> Option<Marker> {
        self.0.map(|(marker, _)| marker)
    }

    pub fn since(&self) -> Instant {
        self.0.map_or_else(Instant::now, |(_, since)| since)
    }

    pub fn is_hidden(&self) -> bool {
        self.marker() == Some(Marker::HIDDEN)
    }

    pub fn is_in_grace(&self) -> bool {
        self.marker().is_some_and(|marker| !marker.is_settled())
    }

    /// The young marker that has had its `grace`.
    pub fn due(&self, grace: Duration) -> Option<Marker> {
        let grace = if flaw!("no-grace") { Duration::ZERO } else { grace };
        self.0
            .filter(|(marker, since)| !marker.is_settled() && (*since + grace).has_passed())
            .map(|(marker, _)| marker)
    }

    pub fn note(&mut self, marker: Marker) -> Marker {
        match &mut self.0 {
            // Replies may be read out of order, and a settled marker is never young again.
            Some((known, _)) if known.epoch == marker.epoch => {
                known.phase = if known.is_settled() { known.phase } else { marker.phase }
            }
            other => *other = Some((marker, Instant::now())),
        }
        marker
    }
}

/// The reply to an attempt that joins no queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Taken {
    Yes(Epoch),
    Busy,
    InGrace,
}

/// What a look at one hold has found on one node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sighting {
    pub is_held: bool,
    pub epoch: Epoch,
}
