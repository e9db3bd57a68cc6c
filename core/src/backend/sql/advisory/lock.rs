//! One name on one session, from the first attempt to the release.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::client::Client;
use super::dialect::Modes;
use super::session::Session;
use crate::backend::sql::codec::{Rows, Statement};
use crate::backend::{Mode, Owner};
use crate::clock::Deadline;
use crate::failure::{Cause, Outcome};

pub struct SessionLock {
    pub client: Arc<Client>,
    pub session: Arc<Session>,
    pub name: Arc<str>,
    pub owner: Owner,
    /// The same hold on another session, after a restart of the server.
    pub successor: OnceLock<Box<SessionLock>>,
    pub is_reclaiming: AtomicBool,
    /// The modes that the session may hold. Each is set before it is asked for, as the answer may never come.
    /// `None` once the lock has left the session.
    modes: Mutex<Option<Modes>>,
}

impl SessionLock {
    /// `session` has admitted `name`.
    pub fn new(client: Arc<Client>, session: Arc<Session>, name: Arc<str>, owner: Owner) -> Self {
        let (successor, modes) = (OnceLock::new(), Mutex::new(Some(Modes::default())));
        Self { client, session, name, owner, successor, is_reclaiming: false.into(), modes }
    }

    /// The same name on another session, which has admitted it.
    pub fn on(&self, session: Arc<Session>) -> Self {
        Self::new(self.client.clone(), session, self.name.clone(), self.owner)
    }

    /// The last of its successors, which is the one that stands for the hold.
    pub fn latest(&self) -> &Self {
        self.successor.get().map_or(self, |next| next.latest())
    }

    /// The exclusive mode includes the shared one.
    pub fn may_hold(&self, mode: Mode) -> bool {
        self.modes().is_some_and(|modes| modes.exclusive || modes.has(mode))
    }

    pub fn modes(&self) -> Option<Modes> {
        *self.modes.lock()
    }

    pub fn set_may_hold(&self, mode: Mode, may_be_held: bool) {
        if let Some(modes) = &mut *self.modes.lock() {
            modes.set(mode, may_be_held);
        }
    }

    /// Gives up `mode`, if the session may have it. After a failure, the server still will.
    pub async fn undo(&self, mode: Mode, deadline: Deadline) -> Outcome<()> {
        if !self.modes().is_some_and(|modes| modes.has(mode)) {
            return Ok(());
        }
        self.set_may_hold(mode, false);
        self.unlock(self.session.dialect.unlock(&self.name, Modes::only(mode)), deadline).await.map(drop)
    }

    /// Like `undo`, with no waiting.
    pub fn post_undo(&self, mode: Mode) {
        if self.modes().is_some_and(|modes| modes.has(mode)) {
            self.set_may_hold(mode, false);
            self.session.connection.retire();
            self.session.post(self.session.dialect.unlock(&self.name, Modes::only(mode)));
        }
    }

    /// Ends any wait on the session first; that waiter then queues again. Only a signal handler or another
    /// Fiber can get here during a wait.
    pub async fn ask(&self, sql: &str) -> Outcome<Rows> {
        self.client.unblock(&self.session, Deadline::NONE).await?;
        self.session.ask(sql, Deadline::NONE).await
    }

    /// Releases what it has, and leaves the session. True if it had the lock until now.
    pub async fn leave(&self, deadline: Deadline) -> Outcome<bool> {
        let Some(modes) = self.modes() else { return Ok(false) };
        let mut released = Ok(false);
        if modes != Modes::default() {
            // Even if the session stays blocked, the release must queue behind the wait.
            let _ = self.client.unblock(&self.session, deadline).await;
            let sql = self.session.dialect.unlock(&self.name, modes);
            released = self.unlock(sql, deadline).await.map(|rows| rows.flag() == Some(true));
        }
        // A session that is still there has kept the lock until now, or until it read the release.
        if released.as_ref().is_err_and(|failure| failure.cause == Cause::Silent)
            && self.client.terminate_if_last(&self.session, deadline).await
        {
            released = Ok(true);
        }
        let released = released.or_else(|failure| self.session.unless_ended(failure));
        self.modes.lock().take();
        let unpinned = self.session.dismiss(&self.name, |sql| Some(self.session.connection.submit(sql)));
        if let Some(reply) = unpinned
            && reply.get(deadline).await.flatten().is_err()
        {
            self.session.connection.retire();
        }
        released
    }

    /// A refusal, as from a stray cancel, would leave the lock taken: ask again, and trust the session no more.
    async fn unlock(&self, sql: Statement<'_>, deadline: Deadline) -> Outcome<Rows> {
        let answer = self.session.ask(sql.clone(), deadline).await;
        match answer.inspect_err(|_| self.session.connection.retire()) {
            Err(failure) if !failure.is_of_connection() => self.session.ask(sql, deadline).await,
            answer => answer,
        }
    }
}

impl Drop for SessionLock {
    fn drop(&mut self) {
        if self.modes().is_some() {
            self.post_undo(Mode::Exclusive);
            self.post_undo(Mode::Shared);
            self.session.dismiss(&self.name, |sql| {
                self.session.connection.post_statement(sql);
                None
            });
        }
    }
}
