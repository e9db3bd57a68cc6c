//! Safe wrappers for the parts of Zend that ext-php-rs lacks, or does not do as PHP does.
//!
//! Throughout, `Error::Interrupted` means that PHP has an exception, an exit or a fatal error under
//! way, and that the caller must only clean up and return.

mod argument;
mod call;
mod callable;
mod class;
pub mod clean_up;
mod coroutine;
pub mod directory;
mod ffi;
pub mod fiber;
pub mod flow;
mod function;
pub mod info;
pub mod ini;
mod instruction;
pub mod interrupt;
pub mod jit;
mod native_stack;
mod object;
pub mod origin;
pub mod serialization;
pub mod signal;
mod stream;
mod throw_point;
mod value;
pub mod warning;

pub use argument::Argument;
pub use call::{Call, dispatch, is_result_discarded};
pub use callable::Callable;
pub use class::{Class, runtime_exception, throw};
pub use function::{Function, Handler, Parameter, Type};
pub use object::{Handlers, Instance, Native, tracked_objects};
pub use stream::wakeup_stream;
pub use value::{Text, ValueCell, array, array_by_bytes, bytes, list, value};
