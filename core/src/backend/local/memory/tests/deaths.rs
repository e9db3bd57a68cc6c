//! Real processes, stopped and then killed before each of their accesses to the table.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::super::layout::SLOTS;
use super::neighbour;
use super::steps::with_hook;
use crate::backend::Mode::{Exclusive, Permit, Shared};
use crate::backend::local::MEMORY;
use crate::backend::local::tests::owner::Owner;

/// Runs one test of this program again, in a process that `as_victim` recognizes.
fn start_victim(test: &str, directory: &Path, step: usize) -> Child {
    Command::new(std::env::current_exe().unwrap())
        .arg(format!("memory::tests::deaths::{test}"))
        .env("DISTLOCK_VICTIM_DIRECTORY", directory)
        .env("DISTLOCK_VICTIM_STEP", step.to_string())
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
}

fn as_victim() -> Option<(Owner, usize)> {
    let directory = std::env::var_os("DISTLOCK_VICTIM_DIRECTORY")?;
    let step = std::env::var("DISTLOCK_VICTIM_STEP").ok()?.parse().ok()?;
    Some((Owner::new(&MEMORY, directory.as_ref()), step))
}

fn stop_self() {
    // SAFETY: takes no pointer. It aims at this thread, so it returns only after the stop.
    unsafe { libc::raise(libc::SIGSTOP) };
}

/// False if it ran to its end.
fn has_stopped(victim: &Child) -> bool {
    let options = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    waitid(WaitId::Pid(Pid::from_child(victim)), options).unwrap().unwrap().stopped()
}

fn use_every_state(owner: &Owner) {
    let reader = owner.take("key", Shared);
    assert!(reader.try_promote());
    reader.fence();
    drop(owner.wait_for("key", Shared));
    assert!(reader.demote() && reader.release());
    assert!(owner.take("key", Permit(2)).release());
}

#[test]
fn a_process_stopped_or_killed_at_any_step_leaves_the_table_usable() {
    if let Some((owner, stop_at)) = as_victim() {
        let mut steps = 0..;
        let hook = move || {
            if steps.next() == Some(stop_at) {
                stop_self();
            }
        };
        return with_hook(hook, || use_every_state(&owner));
    }
    let directory = tempfile::tempdir().unwrap();
    let (owner, other_key) = (Owner::new(&MEMORY, directory.path()), neighbour("key"));
    let bystander = owner.take("bystander", Exclusive);
    for step in 0.. {
        assert!(step < 1000, "the slots of dead processes make each run longer");
        let mut victim = start_victim("a_process_stopped_or_killed", directory.path(), step);
        if !has_stopped(&victim) {
            assert!(victim.wait().unwrap().success() && step > 100, "ended at step {step}");
            break;
        }
        let neighbour_is_busy = owner.try_take(&other_key, Exclusive).map(|held| held.is_none());
        victim.kill().unwrap();
        victim.wait().unwrap();
        assert_eq!(neighbour_is_busy, Ok(false), "step {step}");
        assert!(!owner.is_locked("key"), "step {step}");
        use_every_state(&owner);
    }
    assert!(bystander.release());
}

#[test]
fn a_full_table_is_an_error_until_its_filler_is_killed() {
    if let Some((owner, _)) = as_victim() {
        let _holds: Vec<_> = (0..SLOTS).map(|number| owner.take(&number.to_string(), Exclusive)).collect();
        return stop_self();
    }
    let directory = tempfile::tempdir().unwrap();
    let owner = Owner::new(&MEMORY, directory.path());
    let mut victim = start_victim("a_full_table", directory.path(), 0);
    assert!(has_stopped(&victim));
    let refusal = owner.try_take("one more", Exclusive).err();
    victim.kill().unwrap();
    victim.wait().unwrap();
    assert!(refusal.unwrap().to_string().contains("the table is full"));
    let holds: Vec<_> = (0..10_000).map(|number| owner.take(&format!("new {number}"), Exclusive)).collect();
    let rival = Owner::new(&MEMORY, directory.path());
    assert!((0..10_000).all(|number| rival.is_busy(&format!("new {number}"), Exclusive)));
    assert!(holds.into_iter().all(|held| held.release()));
}
