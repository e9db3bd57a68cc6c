//! The channel on which a waiter hears that its turn has come.
//!
//! It stays subscribed between waits, so that the next wait for the same key costs no request. The
//! channel is the connection's own, and gets messages only while it has a ticket in the queue.

use std::time::Duration;

use redis::cmd;

use super::codec::{Framing, RedisConnection};
use super::commands::Place;
use super::login::Connections;
use super::marker::CLIENTS_CHANNEL;
use super::side_key::side_key;
use crate::clock::{ANSWER_GRACE, Deadline, Instant};
use crate::failure::{Cause, Outcome};
use crate::key::Key;
use crate::sys::random_id;
use crate::token::Token;

/// How long waiters poll after a subscription has failed, before one tries again.
const POLLING_TIME: Duration = Duration::from_secs(5);

pub(super) struct Subscriptions {
    /// For servers without RESP3, where a connection that listens can do nothing else.
    pub second_connections: Connections,
    /// In a Cluster only a sharded channel tells the publisher whether anyone listens.
    pub is_sharded: bool,
}

impl Subscriptions {
    /// Returns the channel for the place, which is empty if the waiter must poll.
    pub async fn listen(
        &self,
        main: &RedisConnection,
        key: &Key,
        place: &Place,
        deadline: Deadline,
    ) -> Outcome<Vec<u8>> {
        let (is_resp3, polling) = main.with_codec(|codec| (codec.is_resp3, codec.polls_until.clone()));
        if polling
            .is_some_and(|(until, only)| !until.has_passed() && only.is_none_or(|name| name == key.name()))
        {
            return Ok(Vec::new());
        }
        let subscribed = if is_resp3 {
            Ok(self.subscribe(main, key, place, deadline).await?)
        } else {
            self.subscribe_aside(main, key, place).await
        };
        let only = match subscribed {
            Ok(Some(channel)) => {
                return Ok([if self.is_sharded { b"s" } else { b"p" }, &channel[..]].concat());
            }
            // The user has no right to this channel.
            Ok(None) => Some(Some(key.name().to_vec())),
            // A slow subscription only makes the waiter poll for now.
            Err(failure) => (failure.cause != Cause::Silent).then_some(None),
        };
        place.listener.reset();
        main.with_codec(|codec| codec.polls_until = only.map(|only| (Instant::after(POLLING_TIME), only)));
        Ok(Vec::new())
    }

    async fn subscribe_aside(
        &self,
        main: &RedisConnection,
        key: &Key,
        place: &Place,
    ) -> Outcome<Option<Vec<u8>>> {
        let deadline = Deadline::however_silent(Instant::after(ANSWER_GRACE));
        let connection = self.second_connections.get(main.address(), deadline).await?;
        connection.with_codec(|codec| codec.is_subscriber = true);
        self.subscribe(&connection, key, place, deadline).await
    }

    async fn subscribe(
        &self,
        connection: &RedisConnection,
        key: &Key,
        place: &Place,
        deadline: Deadline,
    ) -> Outcome<Option<Vec<u8>>> {
        let id = connection.with_codec(|codec| *codec.id.get_or_insert_with(random_id));
        let channel = side_key(key, &format!("wake:{}", id.simple()));
        let tokens = place.heir.iter().chain([&place.ticket]).map(Token::as_bytes);
        for topic in tokens.chain([&channel[..]]) {
            connection.add_listener(topic, &place.listener);
        }
        let has_channel = || connection.with_codec(|codec| codec.channels.contains(&channel));
        if !has_channel() {
            let mut unused = connection.with_codec(|codec| codec.channels.clone());
            unused.retain(|channel| channel != CLIENTS_CHANNEL && !connection.has_listener(channel));
            let (leave, join) =
                if self.is_sharded { ("SUNSUBSCRIBE", "SSUBSCRIBE") } else { ("UNSUBSCRIBE", "SUBSCRIBE") };
            let changed = connection.send(|codec, out| {
                codec.channels.retain(|channel| !unused.contains(channel));
                let mut commands: Vec<_> =
                    unused.iter().map(|channel| cmd(leave).arg(channel).clone()).collect();
                commands.push(cmd(join).arg(&channel).clone());
                commands.extend(codec.is_resp3.then(|| cmd("HELLO").arg(3).clone()));
                codec.write(&commands, Framing::Subscription, out);
            });
            changed.get(deadline).await?;
        }
        Ok(has_channel().then(|| channel.clone()))
    }
}
