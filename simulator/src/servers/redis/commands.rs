//! The commands on keys. Each function returns `None` for a form that is not simulated.

use super::keyspace::{Entry, Hash, Keyspace, SortedSet, Value, wrong_type};
use super::resp::Reply;
use crate::servers::parse;
use crate::time::{MICROSECOND, SECOND};

/// What a command does to the data, which decides when a server refuses it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Reads,
    Changes,
    Grows,
}

pub fn effect(command: &[u8]) -> Effect {
    match command {
        b"SET" | b"HSET" | b"ZADD" => Effect::Grows,
        b"DEL" | b"PEXPIRE" | b"PEXPIREAT" | b"PERSIST" | b"HDEL" | b"ZREM" | b"ZREMRANGEBYSCORE"
        | b"ZPOPMIN" => Effect::Changes,
        _ => Effect::Reads,
    }
}

pub fn run(keys: &mut Keyspace, words: &[&[u8]]) -> Option<Reply> {
    let millis = keys.millis();
    Some(match *words {
        [b"GET", name] => {
            keys.text(name).map_or_else(|error| error, |text| text.map_or(Reply::Nil, Reply::text))
        }
        [b"MGET", ref names @ ..] => {
            let read = |name: &&[u8]| keys.text(name).ok().flatten().map_or(Reply::Nil, Reply::text);
            Reply::Array(names.iter().map(read).collect())
        }
        [b"GETRANGE", name, first, last] => match keys.text(name) {
            Ok(text) => Reply::text(slice(text.unwrap_or_default(), parse(first)?, parse(last)?)),
            Err(error) => error,
        },
        [b"SET", name, text, ref options @ ..] => set(keys, name, text, options)?,
        [b"DEL", ref names @ ..] => Reply::count(names.iter().filter(|name| keys.remove(name)).count()),
        [b"EXISTS", name] => Reply::Integer(keys.get(name).is_some().into()),
        [b"TYPE", name] => Reply::Status(type_name(keys.get(name)).into()),
        [b"PTTL", name] => {
            Reply::Integer(keys.get(name).map_or(-2, |one| one.expires.map_or(-1, |at| at - millis)))
        }
        [b"PEXPIRE", name, length] => expire(keys, name, millis + parse::<i64>(length)?),
        [b"PEXPIREAT", name, time] => expire(keys, name, parse(time)?),
        [b"PERSIST", name] => {
            Reply::Integer(keys.get_mut(name).and_then(|one| one.expires.take()).is_some().into())
        }
        [b"TIME"] => {
            let parts = [keys.now / SECOND, keys.now % SECOND / MICROSECOND];
            Reply::Array(parts.map(|part| Reply::text(part.to_string())).into())
        }
        [b"SCAN", b"0", b"MATCH", [start @ .., b'*'], b"COUNT", _] if !start.contains(&b'*') => {
            let names = keys.iter().map(|(name, _)| name).filter(|name| name.starts_with(start));
            Reply::Array(vec![Reply::text("0"), Reply::Array(names.map(Reply::text).collect())])
        }
        [command @ [b'H', ..], name, ref rest @ ..] => {
            keys.with_collection(name, Value::Hash(Hash::new()), |value| match value {
                Value::Hash(fields) => on_hash(fields, command, rest),
                _ => Some(wrong_type()),
            })?
        }
        [command @ [b'Z', ..], name, ref rest @ ..] => {
            keys.with_collection(name, Value::SortedSet(Vec::new()), |value| match value {
                Value::SortedSet(members) => on_sorted_set(members, command, rest),
                _ => Some(wrong_type()),
            })?
        }
        _ => return None,
    })
}

fn set(keys: &mut Keyspace, name: &[u8], text: &[u8], options: &[&[u8]]) -> Option<Reply> {
    let only_if_new = matches!(options, [b"NX", ..]);
    let expires = match &options[usize::from(only_if_new)..] {
        [] => None,
        [b"PX", length] => match parse::<i64>(length)? {
            ..=0 => return Some(Reply::Error("ERR invalid expire time in 'set' command".into())),
            length => Some(keys.millis() + length),
        },
        _ => return None,
    };
    if only_if_new && keys.get(name).is_some() {
        return Some(Reply::Nil);
    }
    keys.insert(name, Entry { value: Value::Text(text.into()), expires });
    Some(Reply::ok())
}

fn expire(keys: &mut Keyspace, name: &[u8], time: i64) -> Reply {
    let existed = match time > keys.millis() {
        true => keys.get_mut(name).map(|entry| entry.expires = Some(time)).is_some(),
        false => keys.remove(name),
    };
    Reply::Integer(existed.into())
}

fn type_name(entry: Option<&Entry>) -> &'static str {
    entry.map_or("none", |entry| match entry.value {
        Value::Text(_) => "string",
        Value::Hash(_) => "hash",
        Value::SortedSet(_) => "zset",
    })
}

fn on_hash(fields: &mut Hash, command: &[u8], arguments: &[&[u8]]) -> Option<Reply> {
    Some(match (command, arguments) {
        (b"HGET", &[field]) => fields.get(field).map_or(Reply::Nil, Reply::text),
        (b"HSET", &[field, text]) => {
            Reply::Integer(fields.insert(field.into(), text.into()).is_none().into())
        }
        (b"HDEL", &[field]) => Reply::Integer(fields.remove(field).is_some().into()),
        _ => return None,
    })
}

/// Scores come as text, as they do in a script. The backend reads none outside one.
fn on_sorted_set(members: &mut SortedSet, command: &[u8], arguments: &[&[u8]]) -> Option<Reply> {
    let find = |members: &SortedSet, name: &[u8]| members.iter().position(|(_, member)| member == name);
    let score = |score: f64| Reply::text(score.to_string());
    Some(match (command, arguments) {
        (b"ZCARD", []) => Reply::count(members.len()),
        (b"ZPOPMIN", []) => {
            let first = members.drain(..members.len().min(1));
            Reply::Array(first.flat_map(|(number, name)| [Reply::text(name), score(number)]).collect())
        }
        (b"ZRANK", [name]) => find(members, name).map_or(Reply::Nil, Reply::count),
        (b"ZSCORE", [name]) => find(members, name).map_or(Reply::Nil, |at| score(members[at].0)),
        (b"ZREM", [name]) => {
            Reply::Integer(find(members, name).map(|at| members.remove(at)).is_some().into())
        }
        (b"ZADD", [b"NX", _, name]) if find(members, name).is_some() => Reply::Integer(0),
        (b"ZADD", [b"NX", number, name] | [number, name]) => {
            let (new, old) =
                ((parse(number)?, name.to_vec()), find(members, name).map(|at| members.remove(at)));
            members.insert(members.partition_point(|other| *other < new), new);
            Reply::Integer(old.is_none().into())
        }
        (b"ZRANGE", [first, last, options @ ..]) if matches!(options, [] | [b"WITHSCORES"]) => {
            let row = |(number, name): &(f64, _)| {
                [Reply::text(name)].into_iter().chain(options.first().map(|_| score(*number)))
            };
            Reply::Array(slice(members, parse(first)?, parse(last)?).iter().flat_map(row).collect())
        }
        (b"ZREMRANGEBYSCORE", [least, most]) => {
            let range = parse::<f64>(least)?..=parse(most)?;
            Reply::count(members.extract_if(.., |(score, _)| range.contains(score)).count())
        }
        _ => return None,
    })
}

/// Both ends are included, and a negative one counts from the back.
fn slice<T>(items: &[T], first: i64, last: i64) -> &[T] {
    let length = items.len() as i64;
    let from_front = |index| if index < 0 { index + length } else { index };
    let range = from_front(first).max(0) as usize..(from_front(last) + 1).clamp(0, length) as usize;
    items.get(range).unwrap_or_default()
}
