//! A file mapped as atomic words, which survives being truncated by another process.
//!
//! Touching a page past the end of a file raises `SIGBUS`. The handler here puts private zeros in
//! place of the whole mapping and lets the access go on. Every other `SIGBUS` is passed on.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::{io, mem, ptr, slice};

use memmap2::{MmapOptions, MmapRaw};

/// A length of zero marks an entry that is free.
struct Region {
    start: AtomicUsize,
    length: AtomicUsize,
}

static REGIONS: [Region; 4096] =
    [const { Region { start: AtomicUsize::new(0), length: AtomicUsize::new(0) } }; 4096];
static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

pub struct Mapping {
    map: MmapRaw,
    region: &'static Region,
}

impl Mapping {
    /// The mapping keeps the description of `file` open, in forked children too: put no lock on it.
    pub fn new(file: &File, words: usize) -> io::Result<Self> {
        PREVIOUS.get_or_init(install_handler);
        let map = MmapOptions::new().len(words * size_of::<u64>()).map_raw(file)?;
        let region = REGIONS
            .iter()
            .find(|region| region.length.compare_exchange(0, map.len(), SeqCst, SeqCst).is_ok())
            .ok_or_else(|| io::Error::other("this process has too many files mapped"))?;
        region.start.store(map.as_ptr() as usize, SeqCst);
        Ok(Self { map, region })
    }

    /// For a thread that has blocked every signal. The kernel kills a process that faults while `SIGBUS` is blocked.
    pub fn unblock_faults() {
        // SAFETY: the set is emptied before it is read.
        unsafe {
            let mut only = mem::zeroed();
            libc::sigemptyset(&raw mut only);
            libc::sigaddset(&raw mut only, libc::SIGBUS);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const only, ptr::null_mut());
        }
    }

    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the memory is page-aligned and stays mapped as long as `self`. Atomics allow any
        // bytes, and changes by others at any time.
        unsafe { slice::from_raw_parts(self.map.as_ptr().cast(), self.map.len() / size_of::<u64>()) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.region.start.store(0, SeqCst);
        self.region.length.store(0, SeqCst);
    }
}

fn install_handler() -> libc::sigaction {
    // SAFETY: zeros are a valid action with an empty mask, the handler has the signature that
    // `SA_SIGINFO` asks for, and the library is never unloaded.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut previous);
        previous
    }
}

extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    // SAFETY: the kernel passes a valid structure.
    let (code, address) = unsafe { ((*info).si_code, (*info).si_addr() as usize) };
    let is_fault = (libc::BUS_ADRALN..=libc::BUS_OBJERR).contains(&code);
    if is_fault && REGIONS.iter().any(|region| replace_with_zeros(region, address)) {
        return;
    }
    // SAFETY: both calls are async-signal-safe, and the action is the earlier one or the default.
    unsafe {
        libc::sigaction(signal, &PREVIOUS.get().copied().unwrap_or(mem::zeroed()), ptr::null_mut());
        // A fault comes again by itself when this returns.
        if !is_fault {
            libc::raise(signal);
        }
    }
}

fn replace_with_zeros(region: &Region, address: usize) -> bool {
    let (start, length) = (region.start.load(SeqCst), region.length.load(SeqCst));
    if start == 0 || !(start..start + length).contains(&address) {
        return false;
    }
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the range is a live `Mapping`, which the faulting thread has borrowed.
    let zeros = unsafe { libc::mmap(start as _, length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    zeros != libc::MAP_FAILED
}
