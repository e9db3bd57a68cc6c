//! Lock objects, and the options that they are made with.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

use distlock_core::backend::{Feature, Mode};
use distlock_core::engine::{Lock, Options};
use distlock_core::key::Key;

use super::Client;
use crate::plan::{KEYS, PREFIX, Weather};
use crate::world::{one_in, pick, within, world};

pub struct Object {
    pub lock: Rc<Lock>,
    pub key: usize,
    pub settings: Settings,
    number: u32,
    /// A request under its chosen token may still be on its way, or the token has been passed on.
    pub(super) is_spent: Cell<bool>,
}

/// Times are seconds.
#[derive(Debug)]
pub struct Settings {
    pub ttl: f64,
    pub renew: bool,
    pub min_hold: Option<f64>,
    pub max_hold: Option<f64>,
    pub watches: bool,
    pub reentrant: bool,
    pub token: Option<String>,
}

/// The objects that the Fibers of one process share.
#[derive(Default)]
pub(super) struct Shelf([RefCell<Option<Rc<Object>>>; 4]);

/// What all processes call their holds, in a round in which no request can be late.
const COMMON_TOKEN: &str = "common";

impl Settings {
    fn draw(key: usize, token: Option<String>, reentrant: bool) -> Self {
        let plan = &world().plan;
        let sometimes = |seconds: &[f64]| (plan.has_short_leases && one_in(20)).then(|| pick(seconds));
        let is_common = token.as_deref() == Some(COMMON_TOKEN);
        Self {
            ttl: if plan.has_short_leases { pick(&[0.3, 1.0, 1.0, 3.0, 30.0]) } else { 30.0 },
            renew: is_common || !one_in(6),
            min_hold: sometimes(&[0.005, 0.05, 0.4]).filter(|_| plan.permits_of(key) == 1 && one_in(2)),
            max_hold: sometimes(&[0.1, 0.5, 2.0]).filter(|_| !is_common),
            watches: one_in(10),
            reentrant,
            token,
        }
    }
}

impl Client {
    pub(super) fn any_key(&self) -> usize {
        let (plan, last) = (&world().plan, world().plan.keys - 1);
        if plan.is_crowded && !one_in(20) { last } else { within(0..=last as u64) as usize }
    }

    /// One that has been used before, as a rule, and perhaps by another Fiber right now.
    pub(super) fn any_object(&self) -> Rc<Object> {
        let (plan, is_chosen) = (&world().plan, one_in(10));
        let place = if is_chosen { &self.own_object } else { &self.shelf.0[within(0..=3) as usize] };
        let kept = place.take().filter(|object| !object.is_spent.get() && !one_in(10));
        let object = kept.unwrap_or_else(|| {
            let may_share = plan.weather == Weather::Calm && !plan.has_force_unlock;
            let own_token = || format!("job{}", world().board.last_object.get() + 1);
            let token =
                is_chosen.then(|| if may_share && one_in(2) { COMMON_TOKEN.into() } else { own_token() });
            self.make_object(self.any_key(), token, one_in(4))
        });
        place.replace(Some(object.clone()));
        object
    }

    pub(super) fn new_object(&self, key: usize) -> Rc<Object> {
        self.make_object(key, None, false)
    }

    pub(super) fn new_reentrant_object(&self, key: usize) -> Rc<Object> {
        self.make_object(key, None, true)
    }

    fn make_object(&self, key: usize, token: Option<String>, reentrant: bool) -> Rc<Object> {
        let settings = Settings::draw(key, token, reentrant);
        let options = Options {
            ttl: Some(settings.ttl),
            default_ttl: if world().plan.has_short_leases && !world().plan.is_crowded {
                pick(&[1.0, 30.0])
            } else {
                30.0
            },
            renew: Some(settings.renew),
            min_hold: settings.min_hold,
            max_hold: settings.max_hold,
            watches: settings.watches,
            reentrant,
            token: settings.token.as_deref().map(str::as_bytes),
            permits: world().plan.permits_of(key).into(),
            ..Options::default()
        };
        let name = Key::new(PREFIX.as_bytes(), KEYS[key].as_bytes());
        let lock = name
            .and_then(|name| Lock::new(self.server.clone(), name, &options))
            .expect("the options are valid");
        world().board.last_object.update(|number| number + 1);
        let object = Object {
            lock,
            key,
            settings,
            number: world().board.last_object.get(),
            is_spent: Cell::default(),
        };
        trace!("{} {object}: {:?}", crate::os::running(), object.settings);
        Rc::new(object)
    }
}

impl Object {
    fn supports(&self, feature: Feature) -> bool {
        self.lock.kind().supports(feature)
    }

    pub(super) fn has_fence(&self) -> bool {
        self.supports(Feature::Fence) && self.lock.mode() == Some(Mode::Exclusive)
    }

    pub(super) fn has_readers(&self) -> bool {
        self.supports(Feature::Readers)
            && world().plan.permits_of(self.key) == 1
            && self.settings.min_hold.is_none()
    }

    /// Whoever has a token can end any hold under it, so the common one is never passed on.
    pub(super) fn may_hand_over(&self) -> bool {
        self.settings.token.as_deref() != Some(COMMON_TOKEN)
    }

    /// The manual forbids using a chosen token again after an error or a loss.
    pub(super) fn spend_token(&self) {
        self.is_spent.set(self.settings.token.is_some());
    }
}

impl fmt::Display for Object {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", KEYS[self.key], self.number)
    }
}
