//! Reading the instructions of a running PHP function.

use std::ffi::CStr;
use std::slice;

use super::ffi::{self, zend_execute_data, zend_live_range, zend_op, zend_op_array, zend_try_catch_element};

/// A position in the code of a running function.
#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    code: &'a zend_op_array,
    pub position: u32,
}

impl<'a> Instruction<'a> {
    /// `None` for an internal function, and while the frame is at an instruction of PHP's own, such as
    /// the one that unwinds.
    ///
    /// # Safety
    /// `frame` must be running for all of `'a`.
    pub unsafe fn of(frame: *const zend_execute_data) -> Option<Self> {
        // SAFETY: a running frame keeps its function, and any function but an internal one has code.
        unsafe {
            let function = (*frame).func.as_ref()?;
            let code =
                (u32::from(function.type_) != ffi::ZEND_INTERNAL_FUNCTION).then_some(&function.op_array)?;
            let offset = (*frame).opline.addr().wrapping_sub(code.opcodes.addr());
            Self { code, position: 0 }.at((offset / size_of::<zend_op>()).try_into().ok()?)
        }
    }

    pub fn at(self, position: u32) -> Option<Self> {
        (position < self.code.last).then_some(Self { position, ..self })
    }

    pub fn previous(self) -> Option<Self> {
        self.at(self.position.checked_sub(1)?)
    }

    pub fn all(self) -> impl Iterator<Item = Self> {
        (0..self.code.last).filter_map(move |position| self.at(position))
    }

    pub fn raw(self) -> &'a zend_op {
        // SAFETY: the position is within the code.
        unsafe { &*self.code.opcodes.add(self.position as usize) }
    }

    /// Whether it is among `names`, which are separated by white space and lack PHP's prefix `ZEND_`.
    pub fn is(self, names: &str) -> bool {
        // SAFETY: PHP gives null or a constant C string.
        let name =
            unsafe { ffi::zend_get_opcode_name(self.raw().opcode).as_ref().map(|name| CStr::from_ptr(name)) };
        let name = name.and_then(|name| name.to_bytes().strip_prefix(b"ZEND_"));
        names.split_ascii_whitespace().any(|wanted| Some(wanted.as_bytes()) == name)
    }

    /// Where it goes, if it is one that jumps: `JMP` has that as its first operand, the others as their second.
    pub fn target(self) -> Option<Self> {
        let operand = if self.is("JMP") { self.raw().op1 } else { self.raw().op2 };
        // SAFETY: every field of an operand is a number. This one counts bytes on a 64-bit machine.
        let distance = unsafe { operand.jmp_offset }.cast_signed() / size_of::<zend_op>() as i32;
        self.at(self.position.checked_add_signed(distance)?)
    }

    /// The slots of the temporary values that it reads.
    pub fn operands(self) -> impl Iterator<Item = u32> {
        let raw = self.raw();
        let second = self.second_operand().filter(|_| !self.is("FE_FETCH_R FE_FETCH_RW"));
        let third = self.at(self.position + 1).filter(|next| next.is("OP_DATA")).map(Self::raw);
        let third = third.and_then(|data| temporary(data.op1_type, data.op1));
        [temporary(raw.op1_type, raw.op1), second, third].into_iter().flatten()
    }

    pub fn second_operand(self) -> Option<u32> {
        temporary(self.raw().op2_type, self.raw().op2)
    }

    /// The slot of the temporary value that it writes.
    pub fn result(self) -> Option<u32> {
        temporary(self.raw().result_type, self.raw().result)
    }

    /// The temporary values that PHP frees if this instruction throws, as it does not free its operands.
    pub fn live_ranges(self) -> impl Iterator<Item = &'a zend_live_range> {
        // SAFETY: the function has that many ranges.
        let all = unsafe { table(self.code.live_range, self.code.last_live_range as usize) };
        all.iter().filter(move |range| (range.start..range.end).contains(&self.position))
    }

    /// All of the function's, each before those that it contains.
    pub fn try_blocks(self) -> &'a [zend_try_catch_element] {
        // SAFETY: the function has that many blocks.
        unsafe { table(self.code.try_catch_array, self.code.last_try_catch as usize) }
    }
}

fn temporary(kind: u8, operand: ffi::znode_op) -> Option<u32> {
    // SAFETY: every field of an operand is a number.
    (kind & (ffi::IS_TMP_VAR | ffi::IS_VAR) != 0).then_some(unsafe { operand.var })
}

/// # Safety
/// `start` must point to `length` items that last for `'a`, unless there are none.
unsafe fn table<'a, T>(start: *const T, length: usize) -> &'a [T] {
    // SAFETY: the caller vouches for it.
    if length == 0 { &[] } else { unsafe { slice::from_raw_parts(start, length) } }
}
