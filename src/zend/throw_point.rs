//! The places at which an interrupt can throw without harm to PHP's memory.
//!
//! An interrupt comes *before* an instruction, but `ZEND_HANDLE_EXCEPTION` assumes that the instruction
//! has run and failed. So it leaves the operands to that instruction, frees its result, frees the argument
//! that a `SEND_*` has stored, takes the frame of a `DO_*CALL` for gone, and runs each `finally` whose `try`
//! covers the position. Each variant of [`ThrowPoint`] is a state in which all of that is true. Any other
//! state is refused, and so is any instruction that is not named here.

use std::{iter, mem, ptr};

use ext_php_rs::types::Zval;

use super::ffi::{self, executor, zend_execute_data};
use super::instruction::Instruction;
use super::native_stack::is_in_handler_for_jit;
use super::{flow, interrupt};

/// With no temporary value to consume, these have changed nothing that unwinding looks at when they fail.
/// They include all that can begin a statement, and so the head of every loop.
const CAN_FAIL_AT_ONCE: &str = "
    NOP EXT_STMT EXT_FCALL_BEGIN EXT_FCALL_END TICKS RECV RECV_INIT RECV_VARIADIC GENERATOR_CREATE
    ADD SUB MUL DIV MOD SL SR POW CONCAT FAST_CONCAT ROPE_INIT BW_OR BW_AND BW_XOR BW_NOT BOOL BOOL_NOT BOOL_XOR
    IS_IDENTICAL IS_NOT_IDENTICAL IS_EQUAL IS_NOT_EQUAL IS_SMALLER IS_SMALLER_OR_EQUAL SPACESHIP CASE CASE_STRICT
    CAST QM_ASSIGN CHECK_VAR MAKE_REF INIT_ARRAY CLONE INSTANCEOF TYPE_CHECK DEFINED STRLEN COUNT IN_ARRAY
    ARRAY_KEY_EXISTS GET_CLASS GET_CALLED_CLASS GET_TYPE FUNC_NUM_ARGS FUNC_GET_ARGS ECHO THROW INCLUDE_OR_EVAL
    ASSIGN ASSIGN_OP ASSIGN_REF ASSIGN_DIM ASSIGN_DIM_OP ASSIGN_OBJ ASSIGN_OBJ_OP ASSIGN_OBJ_REF
    ASSIGN_STATIC_PROP ASSIGN_STATIC_PROP_OP ASSIGN_STATIC_PROP_REF
    PRE_INC PRE_DEC POST_INC POST_DEC PRE_INC_OBJ PRE_DEC_OBJ POST_INC_OBJ POST_DEC_OBJ
    PRE_INC_STATIC_PROP PRE_DEC_STATIC_PROP POST_INC_STATIC_PROP POST_DEC_STATIC_PROP
    FETCH_R FETCH_W FETCH_RW FETCH_IS FETCH_UNSET FETCH_LIST_R FETCH_LIST_W FETCH_THIS FETCH_GLOBALS
    FETCH_DIM_R FETCH_DIM_W FETCH_DIM_RW FETCH_DIM_IS FETCH_DIM_UNSET
    FETCH_OBJ_R FETCH_OBJ_W FETCH_OBJ_RW FETCH_OBJ_IS FETCH_OBJ_UNSET
    FETCH_STATIC_PROP_R FETCH_STATIC_PROP_W FETCH_STATIC_PROP_RW FETCH_STATIC_PROP_IS FETCH_STATIC_PROP_UNSET
    FETCH_CONSTANT FETCH_CLASS FETCH_CLASS_NAME FETCH_CLASS_CONSTANT
    ISSET_ISEMPTY_CV ISSET_ISEMPTY_VAR ISSET_ISEMPTY_THIS ISSET_ISEMPTY_DIM_OBJ ISSET_ISEMPTY_PROP_OBJ
    ISSET_ISEMPTY_STATIC_PROP UNSET_CV UNSET_VAR UNSET_DIM UNSET_OBJ UNSET_STATIC_PROP
    BIND_GLOBAL BIND_STATIC BIND_INIT_STATIC_OR_JMP DECLARE_LAMBDA_FUNCTION DECLARE_ANON_CLASS BEGIN_SILENCE
    NEW INIT_FCALL INIT_FCALL_BY_NAME INIT_NS_FCALL_BY_NAME INIT_DYNAMIC_CALL INIT_USER_CALL INIT_METHOD_CALL
    INIT_STATIC_METHOD_CALL FRAMELESS_ICALL_0 FRAMELESS_ICALL_1 FRAMELESS_ICALL_2 FRAMELESS_ICALL_3 JMP_FRAMELESS
    JMP JMPZ JMPNZ JMPZNZ JMPZ_EX JMPNZ_EX JMP_SET JMP_NULL COALESCE SWITCH_LONG SWITCH_STRING MATCH ASSERT_CHECK
    FE_RESET_R FE_RESET_RW FE_FETCH_R FE_FETCH_RW FAST_CALL VERIFY_RETURN_TYPE
    RETURN RETURN_BY_REF GENERATOR_RETURN YIELD YIELD_FROM";

/// When these fail they leave what they leave when they succeed, but for their result. They are the last
/// instruction of a call, of a `yield`, and of `? :`, `?:`, `??`, `&&`, `||` and `?->`.
const CAN_FAIL_AT_END: &str = "
    DO_ICALL DO_UCALL DO_FCALL DO_FCALL_BY_NAME YIELD YIELD_FROM QM_ASSIGN BOOL FETCH_OBJ_R FETCH_OBJ_IS
    FETCH_DIM_R FETCH_DIM_IS";

/// Later releases of PHP 8.4 also serve interrupts at the *end* of these, with the result written and the
/// operands freed, and nothing tells the two places apart. There, even a backtrace reads those operands.
const FRAMELESS_CALLS: &str = "FRAMELESS_ICALL_0 FRAMELESS_ICALL_1 FRAMELESS_ICALL_2 FRAMELESS_ICALL_3";

/// The JIT leaves these to the interpreter's handler, which serves interrupts when it jumps. The compiled
/// code that called the handler then goes on without looking for an exception.
const JUMPS_UNCHECKED_BY_JIT: &str = "COALESCE JMP_SET JMP_NULL ASSERT_CHECK JMP_FRAMELESS";
/// The same, for tests whose handler also does the `JMPZ` or `JMPNZ` after them.
const TESTS_UNCHECKED_BY_JIT: &str =
    "ISSET_ISEMPTY_CV ISSET_ISEMPTY_VAR ISSET_ISEMPTY_DIM_OBJ ARRAY_KEY_EXISTS IN_ARRAY TYPE_CHECK";

/// Valid until the interrupt returns.
pub struct ThrowPoint {
    frame: *mut zend_execute_data,
    kind: Kind,
}

enum Kind {
    /// An internal function is running: one of our waits or, since PHP 8.4, any that has just returned.
    InternalCall,
    /// The next instruction fails before it has begun.
    Before(Instruction<'static>),
    /// The previous instruction fails after all. Its result is released, if it has one that is in use.
    After(Instruction<'static>, Option<u32>),
    /// A `try` block has thrown, and no `catch` has looked yet. It is as if it had thrown our exception.
    Catch,
    /// A running `finally` block, given by its last instruction, ends as if an exception had led into it.
    EndOfFinally(Instruction<'static>),
}

/// Why there is no throw point.
pub(super) enum Unsafe {
    /// PHP is inside an instruction or a call, and goes on before it looks for an interrupt again.
    Midway,
    /// The interpreter looks again at once, so raising the interrupt each time would keep it here for ever.
    BetweenInstructions,
}

impl ThrowPoint {
    /// `replaces_exception` allows for [`Kind::Catch`].
    pub(super) fn here(replaces_exception: bool) -> Result<Self, Unsafe> {
        // SAFETY: this thread's globals and running frame, which outlasts the interrupt.
        unsafe {
            let frame = (*executor()).current_execute_data;
            if frame.is_null() || has_callee(frame) {
                return Err(Unsafe::Midway);
            }
            let kind = if (*frame)
                .func
                .as_ref()
                .is_none_or(|own| u32::from(own.type_) == ffi::ZEND_INTERNAL_FUNCTION)
            {
                (!flow::is_unwinding()).then_some(Kind::InternalCall).ok_or(Unsafe::Midway)?
            } else {
                let next = Instruction::of(frame).ok_or(Unsafe::BetweenInstructions)?;
                let kind = if flow::is_unwinding() {
                    let is_first_catch =
                        next.try_blocks().iter().any(|block| block.catch_op == next.position);
                    let is_replaceable = flow::has_exception() && !flow::is_exit((*executor()).exception);
                    (replaces_exception && next.is("CATCH") && is_first_catch && is_replaceable)
                        .then_some(Kind::Catch)
                } else if is_in_handler_for_jit(interrupt::hooks()) && is_reached_unchecked(next) {
                    None
                } else {
                    before(next).or_else(|| after(frame, next))
                };
                kind.ok_or(Unsafe::BetweenInstructions)?
            };
            Ok(Self { frame, kind })
        }
    }

    /// `last` is the block's `FAST_RET`. `None` if the block is being left, or runs for a Fiber's destruction.
    ///
    /// # Safety
    /// `frame` must be running inside that block.
    pub(super) unsafe fn end_of_finally(
        frame: *mut zend_execute_data,
        last: Instruction<'static>,
    ) -> Option<Self> {
        // SAFETY: while the block runs, this slot has null or the exception that led into it.
        let (at, cause) =
            unsafe { (Instruction::of(frame)?, (*slot(frame, last.operands().next()?)).value.obj) };
        // SAFETY: the running frame is `frame`, or one that it has called.
        if unsafe { Instruction::of((*executor()).current_execute_data) }
            .is_some_and(|top| top.is(FRAMELESS_CALLS))
        {
            interrupt::raise_unless_stuck();
            return None;
        }
        let reaches_end = !flow::is_unwinding() && !at.is("DISCARD_EXCEPTION") && !is_leaving(at);
        (reaches_end && !flow::is_exit(cause)).then_some(Self { frame, kind: Kind::EndOfFinally(last) })
    }

    /// `exception` comes from [`flow::catch`].
    pub fn throw(self, exception: Zval) {
        let (frame, globals) = (self.frame, executor());
        // SAFETY: the frame is as it was when the point was found. The one reference to the exception goes to
        // PHP, and each value that is released here has left its slot.
        unsafe {
            let exception = mem::ManuallyDrop::new(exception).value.obj;
            let mut abandoned = Zval::new();
            match self.kind {
                Kind::InternalCall => (),
                Kind::Before(next) => {
                    // The live range of a rope includes the instruction that writes its first piece.
                    match next.result().map(|result| slot(frame, result)) {
                        Some(rope) if next.is("ROPE_INIT") => {
                            rope.cast::<*mut ffi::zend_string>().write(ffi::zend_empty_string)
                        }
                        // PHP clears the result of such a call itself, unless the call has written it.
                        Some(_) if next.is(FRAMELESS_CALLS) => (),
                        Some(result) => (*result).u1.type_info = ffi::IS_UNDEF,
                        None => (),
                    }
                }
                Kind::After(previous, in_use) => {
                    (*frame).opline = previous.raw();
                    in_use.inspect(|result| abandoned = slot(frame, *result).read());
                    previous.result().inspect(|result| (*slot(frame, *result)).u1.type_info = ffi::IS_UNDEF);
                }
                Kind::Catch => return succeed(&raw mut (*globals).exception, exception),
                Kind::EndOfFinally(last) => {
                    // As `DISCARD_EXCEPTION` does, this gives up the value that a `return` had computed.
                    let Some(state) = last.operands().next().map(|state| slot(frame, state)) else { return };
                    let caller = last.at(mem::replace(&mut (*state).u2.opline_num, u32::MAX));
                    let returned =
                        caller.and_then(Instruction::second_operand).map(|value| slot(frame, value).read());
                    succeed(&raw mut (*state).value.obj, exception);
                    flow::isolate(|| drop(returned));
                    return;
                }
            }
            ffi::zend_throw_exception_internal(exception);
            drop(abandoned);
        }
    }
}

/// Puts `exception` in the place of any other, which becomes its previous.
///
/// # Safety
/// `place` must own null or an exception, and the caller must own `exception`.
unsafe fn succeed(place: *mut *mut ffi::zend_object, exception: *mut ffi::zend_object) {
    // SAFETY: the call takes over the reference to the older one. It accepts null, and an `exit` as the newer.
    unsafe {
        let older = ptr::replace(place, exception);
        if flow::is_exit(exception) && !older.is_null() {
            flow::isolate(|| ffi::ext_php_rs_zend_object_release(older));
        } else {
            ffi::zend_exception_set_previous(exception, older);
        }
    }
}

fn before(next: Instruction<'static>) -> Option<Kind> {
    let is_freed = |slot| next.live_ranges().any(|range| slot_of(range) == slot);
    (next.is(CAN_FAIL_AT_ONCE) && !is_leaving(next) && in_use(next).all(is_freed))
        .then_some(Kind::Before(next))
}

/// A jump may have passed `previous` by, but then it has left the same values in the same slots.
///
/// # Safety
/// `frame` must be at `next`.
unsafe fn after(frame: *mut zend_execute_data, next: Instruction<'static>) -> Option<Kind> {
    let previous =
        next.previous().filter(|previous| previous.is(CAN_FAIL_AT_END) && !next.is(FRAMELESS_CALLS))?;
    let begins_block = next
        .try_blocks()
        .iter()
        .any(|block| [block.try_op, block.catch_op, block.finally_op].contains(&next.position));
    // An object whose constructor fails is never destructed.
    let skips_destructor = previous.live_ranges().any(|range| {
        // SAFETY: the slot of such a range has an object.
        range.var & ffi::ZEND_LIVE_MASK == ffi::ZEND_LIVE_NEW
            && range.end == next.position
            && unsafe { !(*(*(*slot(frame, slot_of(range))).value.obj).ce).destructor.is_null() }
    });
    let result = previous.result().filter(|result| in_use(next).any(|slot| slot == *result));
    (!begins_block && !skips_destructor).then_some(Kind::After(previous, result))
}

/// The slots that have a value before `next` runs. One that a branch of `? :` has computed is in no live
/// range yet, and shows only where the branches join.
fn in_use(next: Instruction) -> impl Iterator<Item = u32> {
    const LONGEST_CHAIN: usize = 16;
    let jumps = iter::successors(Some(next), |at| at.is("JMP").then(|| at.target())?).take(LONGEST_CHAIN);
    jumps.flat_map(|at| {
        let is_begun = move |slot: &u32| !(at.is("ROPE_INIT") && at.result() == Some(*slot));
        at.live_ranges().map(slot_of).filter(is_begun).chain(at.operands())
    })
}

/// Whether a `return`, a `break` or the end of a `try` has run a `finally` block or freed the value of a
/// loop. By its position it is still inside them, so unwinding would do that again.
fn is_leaving(next: Instruction) -> bool {
    iter::successors(next.previous(), |at| at.previous())
        .find(|at| !at.is("NOP VERIFY_RETURN_TYPE"))
        .is_some_and(|at| {
            at.is("FAST_CALL DISCARD_EXCEPTION")
                || (at.is("FREE FE_FREE") && at.raw().extended_value & ffi::ZEND_FREE_ON_RETURN != 0)
        })
}

fn is_reached_unchecked(next: Instruction) -> bool {
    next.all().any(|jump| {
        let follows_test = || jump.previous().is_some_and(|test| test.is(TESTS_UNCHECKED_BY_JIT));
        (jump.is(JUMPS_UNCHECKED_BY_JIT) || (jump.is("JMPZ JMPNZ") && follows_test()))
            && jump.target().is_some_and(|target| target.position == next.position)
    })
}

/// Makes an interrupt before a `catch` harmless. PHP then clears the slot of this frame that the instruction
/// which threw has for its result, though that instruction may be another function's. `CATCH` has no such slot.
pub(super) fn protect_catch() {
    // SAFETY: this thread's globals and running frame.
    unsafe {
        let frame = (*executor()).current_execute_data;
        if flow::has_exception()
            && !frame.is_null()
            && let Some(next) = Instruction::of(frame).filter(|next| next.is("CATCH"))
        {
            (*executor()).opline_before_exception = next.raw();
        }
    }
}

/// Whether `zend_call_function` is serving the interrupt, in the middle of whatever `frame` is doing. The
/// frame of the function that it has called is then no longer current, but is still the last on the stack.
///
/// # Safety
/// `frame` must be the running frame.
#[inline(never)] // valgrind.supp names it.
unsafe fn has_callee(frame: *mut zend_execute_data) -> bool {
    const HEADER: usize = size_of::<zend_execute_data>().div_ceil(size_of::<Zval>());
    // SAFETY: running frames and the calls that they are preparing are live, and so is the stack below its top.
    unsafe {
        let linked = |first: *mut zend_execute_data| {
            iter::successors(first.as_ref(), |at| at.prev_execute_data.as_ref())
        };
        let code_of = |frame: &zend_execute_data| {
            let function =
                frame.func.as_ref().filter(|own| u32::from(own.type_) != ffi::ZEND_INTERNAL_FUNCTION);
            function.map(|function| &function.op_array)
        };
        let least_end = |frame: &zend_execute_data| {
            let arguments = frame.This.u2.num_args;
            let own = |code: &ffi::zend_op_array| {
                code.last_var as u32 + code.T + arguments.saturating_sub(code.num_args)
            };
            let slots = code_of(frame).map_or(arguments, own);
            ptr::from_ref(frame).cast::<Zval>().wrapping_add(HEADER + slots as usize)
        };
        let (page, top) = ((*executor()).vm_stack, (*executor()).vm_stack_top.cast_const());
        let mut unknown = page
            .cast::<Zval>()
            .add(size_of::<ffi::_zend_vm_stack>().div_ceil(size_of::<Zval>()))
            .cast_const();
        for running in linked(frame).filter(|running| !running.func.is_null()) {
            let prepared = code_of(running).into_iter().flat_map(|_| linked(running.call));
            for end in prepared.chain([running]).map(least_end) {
                if (unknown..=top).contains(&end) {
                    unknown = end;
                }
            }
        }
        // Named and unpacked arguments make a frame larger than its function says, so a gap proves nothing.
        (0..(top.offset_from_unsigned(unknown) + 1).saturating_sub(HEADER)).any(|gap| {
            let callee = unknown.add(gap).cast::<zend_execute_data>();
            (*callee).prev_execute_data == frame && (*callee).This.u1.type_info & ffi::ZEND_CALL_TOP != 0
        })
    }
}

fn slot_of(range: &ffi::zend_live_range) -> u32 {
    range.var & !ffi::ZEND_LIVE_MASK
}

fn slot(frame: *mut zend_execute_data, offset: u32) -> *mut Zval {
    frame.wrapping_byte_add(offset as usize).cast()
}
