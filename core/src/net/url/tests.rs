use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use proptest::prelude::*;

use super::syntax::too_many_servers;
use super::*;
use crate::backend::{ALL, Location, Target};

fn parse(text: &str) -> ServerUrl {
    ServerUrl::parse(text.as_bytes(), 6379).unwrap()
}

#[test]
fn addresses_are_taken_as_people_write_them() {
    let spellings = [
        ("cache", "cache:6379"),
        (" TCP://Cache:7000/ \n", "cache:7000"),
        ("redis_1:7000", "redis_1:7000"),
        ("[::1]:7000", "[::1]:7000"),
        ("redis://[::1]", "[::1]:6379"),
        ("::1", "[::1]:6379"),
        ("/run/a@b.sock", "/run/a@b.sock"),
        ("unix:/run/redis.sock?db=2", "/run/redis.sock"),
        ("redis://:secret@/run/redis.sock", "/run/redis.sock"),
        ("redis://%2Frun%2Fredis.sock/2", "/run/redis.sock"),
        ("redis://cache?password=a@b", "cache:6379"),
        ("redis:a@?host[cache]&auth=b@c", "cache:6379"),
    ];
    for (text, expected) in spellings {
        assert_eq!(parse(text).single_address().unwrap().to_string(), expected, "{text}");
    }
}

#[test]
fn lists_split_only_between_servers() {
    let lists: [(&str, &[&str]); 6] = [
        (" a:1 , b:2, ", &["a:1", "b:2"]),
        ("redis://:p,w@a, redis://b", &["redis://:p,w@a", "redis://b"]),
        ("redis://a?password=p,w,redis://b", &["redis://a?password=p,w", "redis://b"]),
        ("redis://a:1,b:2", &["redis://a:1", "b:2"]),
        ("redis+cluster://a:1, b:2", &["redis+cluster://a:1, b:2"]),
        ("file:///a,b", &["file:///a,b"]),
    ];
    for (list, expected) in lists {
        assert_eq!(
            split_lists_except(&[list.as_bytes()], |scheme| ["postgres", "file"].contains(&scheme)).unwrap(),
            expected
        );
    }
    assert!(split_lists(&["a,".repeat(MAX_SERVERS).as_bytes()]).is_ok());
    assert_eq!(split_lists(&["a,".repeat(MAX_SERVERS + 1).as_bytes()]), Err(too_many_servers()));
}

#[test]
fn an_unknown_option_is_named() {
    let mut url = parse("redis://a?Timeout=0.5&timeuot=1");
    assert_eq!(url.take_transport(false).unwrap().timeout, Duration::from_millis(500));
    assert_eq!(url.finish(), Err("has an unknown option \"timeuot\"".into()));
}

#[test]
fn each_timeout_keeps_its_own_value() {
    let cases = [
        ("timeout=1&read_timeout=30", (1.0, 30.0)),
        ("read_timeout=30&timeout=1", (1.0, 30.0)),
        ("read_timeout=5", (5.0, 5.0)),
        ("timeout=500ms&read_timeout=0", (0.5, 2.0)),
        ("timeout=5&connect_timeout=1", (1.0, 5.0)),
    ];
    for (query, expected) in cases {
        let found = parse(&format!("redis://a?{query}")).take_transport(false).unwrap();
        assert_eq!((found.connect_timeout.as_secs_f64(), found.timeout.as_secs_f64()), expected, "{query}");
    }
}

fn url_like() -> impl Strategy<Value = String> {
    let scheme = "(|redis://|rediss://|redis\\+sentinel://|redis\\+cluster://|memcache://|mysql://|postgres://|unix:|mysql:host=|pgsql:host=|redis:\\?host\\[)";
    (scheme, "([a1é :/@?&=,%\\[\\].#;'\\\\]|timeout|db|host|hostaddr|port|auth\\[\\]|%00|::1){0,14}")
        .prop_map(|(scheme, rest)| scheme + &rest)
}

/// The name or the error that a user would see.
fn shown(text: &str) -> Vec<String> {
    let text = text.as_bytes();
    let with_servers = ALL.into_iter().filter(|kind| kind.location != Location::Directory);
    with_servers
        .map(|kind| Target::new(kind, [text]))
        .map(|target| {
            target.open().map_or_else(|error| error.to_string(), |backend| backend.address().into())
        })
        .collect()
}

proptest! {
    #![proptest_config(crate::seeded(20_000))]

    #[test]
    fn no_text_panics_or_breaks_a_log_line(text in url_like()) {
        let _ = Target::from_urls(&[text.as_bytes()]);
        prop_assert!(shown(&text).iter().all(|line| !line.contains(char::is_control)));
    }

    #[test]
    fn an_encoded_password_arrives_whole(password in prop::collection::vec(any::<u8>(), 1..20)) {
        let url = parse(&format!("redis://me:{}@host/2", percent_encode(&password, NON_ALPHANUMERIC)));
        prop_assert_eq!(url.password, Some(password));
    }

    #[test]
    fn a_raw_password_arrives_whole_and_is_never_shown(marks in "[/@?&=,:#]{0,3}", scheme in "redis|memcache|mysql|postgres") {
        let password = format!("secret{marks}secret");
        let text = format!("{scheme}://me:{password}@host");
        prop_assert_eq!(parse(&text).password, Some(password.into_bytes()));
        prop_assert!(shown(&text).iter().all(|line| !line.contains("secret")));
    }
}
