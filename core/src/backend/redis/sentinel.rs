//! Asking the sentinels which server is the master.

use std::collections::HashMap;
use std::sync::Arc;

use redis::{Value, cmd, from_redis_value};

use super::codec::{RedisConnection, unless_error};
use super::discovery::Discovered;
use super::errors::unexpected;
use super::login::{Connections, Login, Purpose};
use crate::clock::{Deadline, Instant};
use crate::error::quoted;
use crate::failure::{Cause, Failure, Outcome};
use crate::net::Address;
use crate::runtime::join_all;

pub(super) struct Sentinel {
    pub sentinels: Vec<Address>,
    pub service: String,
    connections: Connections,
    /// What to try if a sentinel wants a password, and the first login has none.
    second_connections: Option<Connections>,
    master: Discovered<Address>,
}

/// What one sentinel says.
struct Opinion {
    master: Address,
    /// It rises with each failover.
    configuration: u64,
    /// It is promoting a replica, and does not name that one yet.
    is_replacing: bool,
    /// It reaches too few other sentinels to know of a failover.
    is_cut_off: bool,
}

impl Sentinel {
    pub fn new(sentinels: Vec<Address>, service: String, login: Login, second_login: Option<Login>) -> Self {
        let connections = |login| Connections::new(Arc::new(login), Purpose::Other);
        Self {
            sentinels,
            service,
            connections: connections(login),
            second_connections: second_login.map(connections),
            master: Discovered::new(),
        }
    }

    pub async fn master(self: &Arc<Self>, deadline: Deadline) -> Outcome<Address> {
        self.master.get(deadline, || self.clone().find_master()).await
    }

    pub fn forget(&self) {
        self.master.forget();
    }

    /// Whether `server` is still the master. One without replicas looks the same as one that has been replaced.
    pub async fn confirm(&self, server: &Address, deadline: Deadline) -> Outcome<()> {
        if is_confirmed(server, &self.opinions(deadline).await) {
            return Ok(());
        }
        let text = "it has no replicas, and the sentinels do not confirm that it is still the master";
        Err(Failure::new(Cause::Unconfirmed, text))
    }

    /// Whether they name another master. Their silence is no sign of that.
    pub async fn has_replaced(&self, server: &Address, deadline: Deadline) -> bool {
        let opinions = self.opinions(deadline).await;
        2 * opinions.iter().filter(|one| one.master != *server).count() > opinions.len()
    }

    /// Of those sentinels that answer, and have the newest configuration.
    async fn opinions(&self, deadline: Deadline) -> Vec<Opinion> {
        let limit = Instant::after(self.connections.login.transport.timeout / 4);
        let deadline = Deadline::at(limit.min(deadline.given_progress_at(Instant::now())));
        let ask = async |sentinel: &Address| {
            let asked = self.with_either_login(|connections| async {
                self.opinion(&connections.get(sentinel, deadline).await?, deadline).await
            });
            asked.await.inspect_err(|failure| self.master.note_no_answer(sentinel, failure)).ok()
        };
        let asked = self.master.not_silent(&self.sentinels);
        let opinions = join_all(asked.iter().map(ask).collect::<Vec<_>>()).await;
        newest(opinions.into_iter().flatten().collect())
    }

    async fn find_master(self: Arc<Self>) -> Outcome<Address> {
        let group = &*self;
        let ask = |sentinel: Address| async move {
            let asked = group.with_either_login(|connections| async {
                let connection = connections.login.connect(&sentinel, Purpose::Other).await?;
                group.named_master(&connection, Deadline::NONE).await
            });
            asked.await
        };
        let timeout = self.connections.login.transport.timeout;
        let master = self.master.learn(self.sentinels.clone(), timeout, ask).await;
        master.map_err(|failure| failure.within("no sentinel named the master"))
    }

    async fn with_either_login<'a, T, F: Future<Output = Outcome<T>>>(
        &'a self,
        ask: impl Fn(&'a Connections) -> F,
    ) -> Outcome<T> {
        match (ask(&self.connections).await, &self.second_connections) {
            (Err(failure), Some(second)) if failure.cause == Cause::Denied => ask(second).await,
            (answer, _) => answer,
        }
    }

    async fn named_master(&self, connection: &RedisConnection, deadline: Deadline) -> Outcome<Address> {
        let question = cmd("SENTINEL").arg("get-master-addr-by-name").arg(&self.service).clone();
        let master: Option<_> =
            from_redis_value(connection.query(&question, deadline).await?).map_err(|_| unexpected())?;
        let unknown = || format!("it knows no master named {}", quoted(self.service.as_bytes()));
        master
            .map(|(host, port)| Address::Tcp { host, port })
            .ok_or_else(|| Failure::new(Cause::Other, unknown()))
    }

    /// A user with no right to the details still gets the master's name.
    async fn opinion(&self, connection: &RedisConnection, deadline: Deadline) -> Outcome<Opinion> {
        let [quorum, state] = ["ckquorum", "master"]
            .map(|question| connection.request(cmd("SENTINEL").arg(question).arg(&self.service)));
        let master = self.named_master(connection, deadline).await?;
        let quorum = unless_error(quorum.get(deadline).await?);
        let state = unless_error(state.get(deadline).await?).unwrap_or(Value::Nil);
        let state: HashMap<String, String> = from_redis_value(state).unwrap_or_default();
        let field = |name| state.get(name).map_or("", String::as_str);
        let watched = field("port").parse().map(|port| Address::Tcp { host: field("ip").into(), port });
        Ok(Opinion {
            configuration: field("config-epoch").parse().unwrap_or(0),
            is_replacing: field("flags").contains("failover_in_progress") && watched.as_ref() == Ok(&master),
            is_cut_off: quorum.is_err_and(|failure| failure.has_code("NOQUORUM")),
            master,
        })
    }
}

fn newest(mut opinions: Vec<Opinion>) -> Vec<Opinion> {
    let newest = opinions.iter().map(|one| one.configuration).max();
    opinions.retain(|one| Some(one.configuration) == newest);
    opinions
}

fn is_confirmed(server: &Address, opinions: &[Opinion]) -> bool {
    let (agreeing, others): (Vec<&Opinion>, Vec<_>) = opinions.iter().partition(|one| one.master == *server);
    !agreeing.iter().any(|one| one.is_replacing)
        && agreeing.iter().filter(|one| !one.is_cut_off).count() > others.len()
}

#[test]
fn a_master_is_confirmed_only_by_sentinels_that_would_know_better() {
    let address = |port| Address::Tcp { host: "h".into(), port };
    let names = |port, configuration| Opinion {
        master: address(port),
        configuration,
        is_replacing: false,
        is_cut_off: false,
    };
    let confirms = |opinions| is_confirmed(&address(1), &newest(opinions));
    assert!(confirms(vec![names(1, 0), names(1, 0), names(2, 0)]));
    assert!(confirms(vec![names(1, 1), names(2, 0), names(2, 0)]));
    assert!(!confirms(vec![names(1, 0), names(1, 0), names(2, 1)]));
    assert!(!confirms(vec![names(1, 0), names(1, 0), Opinion { is_replacing: true, ..names(1, 0) }]));
    assert!(!confirms(vec![Opinion { is_cut_off: true, ..names(1, 0) }]));
    assert!(!confirms(vec![]));
}
