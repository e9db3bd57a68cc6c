//! Who holds a key. Looking makes no file. Of a holder whose file was deleted, only its existence is known.

use std::io;
use std::sync::Arc;

use super::directory::LockDirectory;
use super::files::{KeyFile, protocol, subject_of};
use super::memory::{CurrentTable, Name, is_held_in_other_table};
use super::retry::STALL;
use crate::backend::Holder;
use crate::key::Key;

pub fn holder_of_file(directory: &Arc<LockDirectory>, key: &Key) -> io::Result<Option<Holder>> {
    let Some(mut file) = KeyFile::open_existing(directory, key)? else {
        let is_held = directory.marks()?.stays_marked(subject_of(&key.digest()), None)?;
        return Ok(is_held.then(Holder::default));
    };
    let descriptor = file.shared.file()?;
    let holder = match protocol::is_locked(descriptor)? {
        true => Some(Holder { pid: protocol::only_other_opener(descriptor)?, ..Holder::default() }),
        false => file.is_held_in_other_file(false)?.then(Holder::default),
    };
    file.keep();
    Ok(holder)
}

pub fn holder_in_table(current: &CurrentTable, key: &Key) -> io::Result<Option<Holder>> {
    let name = Name::of(key);
    let Some(table) = current.attach_existing()? else {
        let is_held = is_held_in_other_table(&*current.directory.marks()?, None, &name, STALL)?;
        return Ok(is_held.unwrap_or(false).then(Holder::default));
    };
    Ok(match table.slots().holder(&name)? {
        Some(record) => Some(Holder { pid: Some(record.pid), ..Holder::default() }),
        None => table.is_held_in_other_table(&name, STALL)?.then(Holder::default),
    })
}
