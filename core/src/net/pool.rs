//! The connections of one backend. All threads of a process share them, and a forked child has none.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::idle::{self, IdleConnections};
use super::{Address, Codec, Connection};
use crate::clock::{Deadline, Instant};
use crate::failure::{Cause, Failure, Outcome};
use crate::runtime::SharedJob;
use crate::sys::PerProcess;

/// A login that has been silent for this long may have lost its route, so another begins beside it.
const SILENT_LOGIN: Duration = Duration::from_secs(2);

/// A connection, or something that owns one.
pub trait Pooled: Clone + Send + Sync + 'static {
    type Codec: Codec;

    fn connection(&self) -> &Connection<Self::Codec>;

    /// Whether it must stay open although no request needs it.
    fn is_in_use(&self) -> bool {
        false
    }
}

impl<C: Codec> Pooled for Connection<C> {
    type Codec = C;

    fn connection(&self) -> &Self {
        self
    }
}

/// `Route` tells the servers apart where a backend has several, as a Cluster does.
pub struct Pool<T: Pooled, Route = ()>(PerProcess<Arc<Shared<T, Route>>>);

/// While one exists, no connection of its pool counts as idle: a hold may not get another.
pub struct InUse(#[expect(dead_code, reason = "only its count matters")] Arc<()>);

struct Shared<T: Pooled, Route> {
    users: Arc<()>,
    state: Mutex<State<T, Route>>,
}

struct State<T: Pooled, Route> {
    members: Vec<Member<T, Route>>,
    /// The newest comes last.
    logins: Vec<(Route, Login<T>)>,
}

/// It yields the connection and not the item, whose references may be counted to tell whether it is busy.
type Login<T> = SharedJob<Outcome<Connection<<T as Pooled>::Codec>>>;

struct Member<T, Route> {
    route: Route,
    item: T,
    last_used: Instant,
}

impl<T: Pooled, Route> Default for Pool<T, Route> {
    fn default() -> Self {
        Self(PerProcess::new())
    }
}

impl<T: Pooled, Route> Default for Shared<T, Route> {
    fn default() -> Self {
        Self { users: Arc::default(), state: Mutex::new(State { members: Vec::new(), logins: Vec::new() }) }
    }
}

impl<T: Pooled, Route: Clone + PartialEq + Send + Sync + 'static> Pool<T, Route> {
    pub fn keep_open(&self) -> InUse {
        InUse(self.0.get().users.clone())
    }

    /// How many holds and waits of this process keep it open.
    pub fn users(&self) -> usize {
        Arc::strong_count(&self.0.get().users) - 1
    }

    /// Any working connection on `route`, or else a new one.
    pub async fn get<F>(&self, route: &Route, deadline: Deadline, connect: impl Fn() -> F) -> Outcome<T>
    where
        F: Future<Output = Outcome<T>> + Send + 'static,
    {
        let first = |working: &[&T]| (!working.is_empty()).then_some(0);
        match self.working(route) {
            Some(working) => Ok(working),
            // Boxed, so that every request's future stays small.
            None => Box::pin(self.choose_or_connect(route, deadline, first, connect)).await,
        }
    }

    /// The usual case of `get`, which needs no future.
    pub fn working(&self, route: &Route) -> Option<T> {
        self.0.get().state.lock().first_working(route)
    }

    /// `choose` picks one of the working connections by its index. It runs under the pool's mutex.
    pub fn choose(&self, route: &Route, choose: impl FnOnce(&[&T]) -> Option<usize>) -> Option<T> {
        self.0.get().state.lock().choose(route, choose)
    }

    /// Opens connections, one at a time, until `choose` picks one. A login that outlasts the deadline
    /// goes on in the background, for a later call.
    pub async fn choose_or_connect<F>(
        &self,
        route: &Route,
        deadline: Deadline,
        mut choose: impl FnMut(&[&T]) -> Option<usize>,
        connect: impl Fn() -> F,
    ) -> Outcome<T>
    where
        F: Future<Output = Outcome<T>> + Send + 'static,
    {
        let shared = self.0.get();
        loop {
            let login = {
                let mut state = shared.state.lock();
                if let Some(chosen) = state.choose(route, &mut choose) {
                    return Ok(chosen);
                }
                state.login_to_join(route).unwrap_or_else(|| {
                    let login = SharedJob::new(shared.clone().add(route.clone(), connect()));
                    state.logins.push((route.clone(), login.clone()));
                    login
                })
            };
            let started = Instant::now();
            let opened = login.wait(deadline).await.unwrap_or_else(|| {
                let waited = Instant::now().since(started).as_secs_f64();
                Err(Failure::new(Cause::Silent, format!("timed out after {waited:.3} s connecting")))
            })?;
            opened.catch_up();
            opened.failure().map_or(Ok(()), Err)?;
        }
    }

    /// Since when the server has kept this pool waiting, if it has.
    pub fn silent_since(&self) -> Option<Instant> {
        let state = self.0.get().state.lock();
        let logins = state.logins.iter().filter(|(_, login)| login.is_running());
        let members = state.members.iter().filter_map(|member| member.item.connection().silent_since());
        logins.map(|(_, login)| login.last_step()).chain(members).max()
    }

    pub fn count(&self, counts: impl Fn(&T) -> bool) -> usize {
        self.0.get().state.lock().members.iter().filter(|member| counts(&member.item)).count()
    }

    /// For when what broke one connection has probably broken the others. A stalled one stays until
    /// it has a successor.
    pub fn drop_unused(&self) {
        let stays = |item: &T| item.is_in_use() || item.connection().is_stalled();
        self.0.get().state.lock().members.retain(|member| stays(&member.item));
    }
}

impl<T: Pooled, Route: PartialEq> State<T, Route> {
    /// Each further login gets twice the time, so that a slow server is not crowded.
    fn login_to_join(&mut self, route: &Route) -> Option<Login<T>> {
        self.logins.retain(|(_, login)| login.is_running());
        let (earlier, (_, newest)) =
            self.logins.iter().filter(|(known, _)| known == route).enumerate().last()?;
        let patience = SILENT_LOGIN * (1 << earlier.min(16));
        (!(newest.last_step() + patience).has_passed()).then(|| newest.clone())
    }

    /// The usual case of `choose`: the first connection on the route works.
    fn first_working(&mut self, route: &Route) -> Option<T> {
        let (member, now) = (self.members.iter_mut().find(|one| one.route == *route)?, Instant::now());
        member.item.connection().is_working_at(now).then(|| {
            member.last_used = now;
            member.item.clone()
        })
    }

    fn choose(&mut self, route: &Route, choose: impl FnOnce(&[&T]) -> Option<usize>) -> Option<T> {
        self.members.retain(|member| {
            if member.route == *route {
                member.item.connection().catch_up();
            }
            member.item.connection().is_reusable()
        });
        let working =
            self.members.iter_mut().filter(|one| one.route == *route && !one.item.connection().is_stalled());
        let (items, mut last_used): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
            working.map(|one| (&one.item, &mut one.last_used)).unzip();
        let chosen = choose(&items)?;
        *last_used[chosen] = Instant::now();
        Some(items[chosen].clone())
    }
}

impl<T: Pooled, Route: PartialEq + Send + Sync + 'static> Shared<T, Route> {
    async fn add(
        self: Arc<Self>,
        route: Route,
        connect: impl Future<Output = Outcome<T>>,
    ) -> Outcome<Connection<T::Codec>> {
        // No request of the caller has been sent yet.
        let opened = connect.await.map_err(|failure| failure.with_unknown_outcome(false));
        let mut state = self.state.lock();
        let item = opened?;
        state.logins.retain(|(known, _)| *known != route);
        let connection = item.connection().clone();
        // A stalled one was kept until now, since the server might have taken no new client.
        state.members.retain(|old| old.route != route || !old.item.connection().is_stalled());
        state.members.push(Member { route, item, last_used: Instant::now() });
        drop(state);
        idle::note_new_connection(self);
        Ok(connection)
    }
}

impl<T: Pooled, Route: Send + Sync> IdleConnections for Shared<T, Route> {
    fn list(&self) -> Vec<(Address, Option<Instant>)> {
        let mut state = self.state.lock();
        let describe = |member: &mut Member<T, Route>| {
            let is_idle = self.is_idle(member);
            member.last_used = if is_idle { member.last_used } else { Instant::now() };
            (member.item.connection().address().clone(), is_idle.then_some(member.last_used))
        };
        state.members.iter_mut().map(describe).collect()
    }

    fn close_if_unused_since(&self, time: Instant) {
        self.state.lock().members.retain(|member| member.last_used > time || !self.is_idle(member));
    }
}

impl<T: Pooled, Route> Shared<T, Route> {
    fn is_idle(&self, member: &Member<T, Route>) -> bool {
        Arc::strong_count(&self.users) == 1 && !member.item.is_in_use()
    }
}
