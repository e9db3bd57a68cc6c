//! When a waiter looks next, judged by how fast its queue moves.

use std::time::Duration;

use crate::clock::Instant;

/// Assumed for each hold until the queue has moved.
const FIRST_GUESS: Duration = Duration::from_millis(1);
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);
const SHORTEST_PATIENCE: Duration = Duration::from_millis(10);
/// A little over the default `retryInterval`, within which a living waiter looks.
const LONGEST_PATIENCE: Duration = Duration::from_millis(120);

pub struct Pace {
    joined: Instant,
    moved: Instant,
    position: usize,
    steps: u32,
    /// The time for one step forward. It errs on the short side, since oversleeping holds up everyone.
    step: Duration,
}

impl Pace {
    pub fn new(position: usize, now: Instant) -> Self {
        Self { joined: now, moved: now, position, steps: 0, step: FIRST_GUESS }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn note(&mut self, position: usize, now: Instant) {
        if position < self.position {
            let steps = (self.position - position) as u32;
            self.steps = self.steps.saturating_add(steps);
            self.step = (now.since(self.moved) / steps).min(now.since(self.joined) / self.steps);
            self.moved = now;
        }
        self.position = position;
    }

    /// Half of the time until it should be first, and longer the longer the queue has stood still.
    pub fn pause(&self, now: Instant) -> Duration {
        let still = now.since(self.moved);
        let pause = match self.position {
            // A holder that knows of no waiter takes the lock straight back, so the gap to hit is short.
            0 => (self.step / 8).max(still / 16),
            position => (self.step.saturating_mul(position as u32) / 2).max(still / 4),
        };
        pause.max(SHORTEST_PAUSE)
    }

    /// How long those ahead get to take a free lock. They look more often than this waiter.
    pub fn patience(&self, now: Instant) -> Duration {
        (SHORTEST_PATIENCE + self.pause(now).min(LONGEST_PATIENCE) * 3 / 2).min(LONGEST_PATIENCE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_times_the_waiters_ahead_cost_only_a_few_more_looks() {
        let looks = |ahead: usize| {
            let (start, step) = (Instant::now(), Duration::from_millis(2));
            let (mut pace, mut now, mut looks) = (Pace::new(ahead, start), start, 0);
            while pace.position() > 0 {
                now = now + pace.pause(now);
                pace.note(ahead.saturating_sub(now.since(start).div_duration_f64(step) as usize), now);
                looks += 1;
            }
            assert!(now.since(start) < step * (ahead as u32 + 1), "it overslept");
            looks
        };
        assert!(looks(50) <= 10 && looks(500) <= looks(50) + 5);
    }
}
