//! Keeping an interrupt's exception out of the code that it would cut short, or that would lose it.

use std::cell::Cell;

use ext_php_rs::types::Zval;

use super::ffi::{self, executor, zend_execute_data};
use super::instruction::Instruction;
use super::throw_point::{ThrowPoint, Unsafe};
use super::{flow, interrupt};

// No fiber can be switched while it is set, so fibers can share it.
thread_local!(static IS_WORK_OF_HANDLER: Cell<bool> = const { Cell::new(false) });

/// What the running code is inside of, as far out as the work of one lock.
#[derive(Default)]
pub struct Surroundings {
    outermost: Option<CleanUp>,
    /// The `synchronized()`, `remember()` or `once()` of that lock is among the callers.
    is_in_work: bool,
    fibers_started: u32,
    fibers_resumed: u32,
}

enum CleanUp {
    /// The frame, and the block's last instruction.
    Finally(*mut zend_execute_data, Instruction<'static>),
    Destructor(*mut ffi::zend_object),
    /// We would discard the exception, or PHP would make a fatal error of it.
    Intolerant,
}

impl Surroundings {
    /// `is_owner` accepts the objects that stand for the lock. It is valid until the interrupt returns.
    pub fn within(is_owner: impl Fn(&Zval) -> bool) -> Self {
        let mut found = Self::default();
        // SAFETY: this thread's globals and running frames.
        unsafe {
            let running = (*executor()).current_execute_data;
            let mut next = running;
            while let Some(frame) = next.as_ref() {
                let address = std::mem::replace(&mut next, frame.prev_execute_data);
                let Some(function) = frame.func.as_ref() else { continue };
                let this =
                    (u32::from(frame.This.u1.v.type_) == ffi::IS_OBJECT).then_some(frame.This.value.obj);
                let is_method = |wanted: &str| {
                    let name = function.common.function_name.as_ref().filter(|_| this.is_some());
                    name.is_some_and(|name| name.as_bytes().eq_ignore_ascii_case(wanted.as_bytes()))
                };
                let at = Instruction::of(frame);
                if u32::from(function.type_) == ffi::ZEND_INTERNAL_FUNCTION {
                    if ["synchronized", "remember", "once"].into_iter().any(is_method)
                        && is_owner(&frame.This)
                    {
                        found.is_in_work = true;
                        break;
                    }
                    if this.is_some_and(|this| (*this).ce == ffi::zend_ce_fiber) && address != running {
                        *if is_method("start") {
                            &mut found.fibers_started
                        } else {
                            &mut found.fibers_resumed
                        } += 1;
                    }
                }
                let is_loading_parent = address != running
                    && at.is_some_and(|at| at.is("DECLARE_CLASS DECLARE_CLASS_DELAYED DECLARE_ANON_CLASS"));
                let clean_up =
                    if flow::is_isolating(function) || is_loading_parent || is_method("__debugInfo") {
                        Some(CleanUp::Intolerant)
                    } else if is_method("__destruct") {
                        this.map(CleanUp::Destructor)
                    } else {
                        // A destructor may be running because the block has ended already.
                        let is_in_destructor = matches!(found.outermost, Some(CleanUp::Destructor(_)));
                        at.and_then(end_of_finally)
                            .filter(|_| !is_in_destructor)
                            .map(|last| CleanUp::Finally(address, last))
                    };
                found.outermost = clean_up.or(found.outermost);
            }
        }
        found
    }

    /// Whether the work has started the running Fiber, and still waits in that `start()`.
    pub fn is_in_fiber_of_work(&self) -> bool {
        self.is_in_work && (self.fibers_started, self.fibers_resumed) == (1, 0)
    }

    /// Where an exception can go now, if anywhere.
    ///
    /// A loop may spend all its time in `finally` blocks, or in calls that throw. So one that `is_overdue`
    /// can also wait at the end of the running block, or take the place of the exception under way.
    pub fn throw_point(&self, is_overdue: bool) -> Option<ThrowPoint> {
        // SAFETY: reads of this thread's globals.
        let (is_switch_blocked, flags) = unsafe { (ffi::zend_fiber_switch_blocked(), (*executor()).flags) };
        let is_in_handler = is_switch_blocked && !(self.is_in_work && IS_WORK_OF_HANDLER.get());
        if !flow::can_call() || (!self.is_in_work && u32::from(flags) & ffi::EG_FLAGS_IN_SHUTDOWN != 0) {
            return None;
        }
        match self.outermost {
            Some(CleanUp::Destructor(object)) => {
                // SAFETY: its destructor is running.
                unsafe { interrupt::retry_when_freed(object) };
                None
            }
            _ if is_in_handler => None,
            Some(CleanUp::Finally(frame, last))
                if is_overdue && self.fibers_started + self.fibers_resumed == 0 =>
            {
                // SAFETY: the frame was found inside that block.
                unsafe { ThrowPoint::end_of_finally(frame, last) }
            }
            Some(_) => None,
            None => {
                let point = ThrowPoint::here(is_overdue);
                match point {
                    Ok(_) => (),
                    Err(Unsafe::Midway) => interrupt::raise(),
                    Err(Unsafe::BetweenInstructions) => interrupt::raise_unless_stuck(),
                }
                point.ok()
            }
        }
    }
}

/// The last instruction of the outermost `finally` block that `at` is in.
fn end_of_finally(at: Instruction) -> Option<Instruction> {
    let is_around = |block: &&ffi::zend_try_catch_element| {
        block.finally_op != 0 && (block.finally_op..=block.finally_end).contains(&at.position)
    };
    at.at(at.try_blocks().iter().find(is_around)?.finally_end)
}

/// Wraps the methods that run work, to tell a handler that calls one from a handler that interrupts one.
pub fn run_guarded<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: a read of this thread's globals.
    if !unsafe { ffi::zend_fiber_switch_blocked() } {
        return body();
    }
    let outer = IS_WORK_OF_HANDLER.replace(true);
    let value = body();
    IS_WORK_OF_HANDLER.set(outer);
    value
}
