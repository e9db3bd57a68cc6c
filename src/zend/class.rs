//! Registering classes, and the objects that hold only PHP properties: records and exceptions.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::{mem, ptr};

use distlock_core::Error;
use ext_php_rs::builders::ClassBuilder;
use ext_php_rs::error::{Error as RegistrationError, Result};
use ext_php_rs::flags::{ClassFlags, MethodFlags};
use ext_php_rs::types::{ZendObject, ZendStr, Zval};
use ext_php_rs::zend::{ClassEntry, ExecuteData, ZendType};

use super::function::Handler;
use super::value::c_string;
use super::{Function, Parameter, Type, ffi, flow, value};

pub type Parent = fn() -> &'static ClassEntry;

/// Methods that declare something may be called only while the module starts.
pub struct Class {
    pub name: &'static str,
    /// Set again if the server restarts PHP inside one process.
    entry: AtomicPtr<ClassEntry>,
}

impl Class {
    pub const fn named(name: &'static str) -> Self {
        Self { name, entry: AtomicPtr::new(ptr::null_mut()) }
    }

    pub fn entry(&self) -> &'static ClassEntry {
        // SAFETY: an internal class lives as long as the module.
        unsafe { self.raw().as_ref() }.expect("classes are registered when the module starts")
    }

    pub(super) fn raw(&self) -> *mut ClassEntry {
        self.entry.load(Ordering::Acquire)
    }

    pub fn register(&self, parent: Option<Parent>, flags: ClassFlags, methods: &[Function]) -> Result<()> {
        self.register_as(self.name, parent, flags, methods)
    }

    /// If `name` is not its own, that becomes an alias.
    pub fn register_as(
        &self,
        name: &str,
        parent: Option<Parent>,
        flags: ClassFlags,
        methods: &[Function],
    ) -> Result<()> {
        // The class points into its tables of arguments for good.
        let mut builder = ClassBuilder::new(name).flags(flags).registration(|_, tables| mem::forget(tables));
        if let Some(parent) = parent {
            builder = builder.extends((parent, ""));
        }
        for method in methods {
            builder = builder.method(method.clone().into(), method.flags);
        }
        builder.register()?;
        // SAFETY: the compiler's class table holds pointers to class entries.
        let entry: *mut ClassEntry =
            unsafe { find((*ffi::ext_php_rs_compiler_globals()).class_table, name)? };
        self.entry.store(entry, Ordering::Release);
        if name != self.name {
            // SAFETY: PHP copies the name, and the class is registered.
            unsafe {
                ffi::zend_register_class_alias_ex(self.name.as_ptr().cast(), self.name.len(), entry, true)
            };
        }
        // SAFETY: the methods were just registered in this table.
        methods
            .iter()
            .try_for_each(|method| unsafe { method.complete_signature(&raw const (*entry).function_table) })
    }

    pub fn implement(&self, interface: &ClassEntry) {
        // SAFETY: the class is registered, and PHP does not change the interface.
        unsafe { ffi::zend_do_implement_interface(self.raw(), ptr::from_ref(interface).cast_mut()) }
    }

    /// A final class of public readonly properties, made only by [`Class::record`].
    pub fn register_record(&self, properties: &[(&str, Type)]) -> Result<()> {
        extern "C" fn do_nothing(_: &mut ExecuteData, _: &mut Zval) {}
        let constructor = Function::constructor(&[], do_nothing).with_flags(MethodFlags::Private);
        self.register_readonly(constructor, properties.iter().copied())
    }

    /// A record with a public constructor, whose parameters are its properties.
    pub fn register_constructible_record(&self, properties: &[Parameter], construct: Handler) -> Result<()> {
        let declared = properties.iter().map(|property| (property.name, property.type_));
        self.register_readonly(Function::constructor(properties, construct), declared)
    }

    fn register_readonly<'a>(
        &self,
        constructor: Function,
        mut properties: impl Iterator<Item = (&'a str, Type)>,
    ) -> Result<()> {
        self.register(None, ClassFlags::Final | ClassFlags::NoDynamicProperties, &[constructor])?;
        properties.try_for_each(|(name, type_)| {
            let mut undefined = Zval::new();
            undefined.u1.type_info = ffi::IS_UNDEF;
            self.declare(name, type_, ffi::ZEND_ACC_PUBLIC | ffi::ZEND_ACC_READONLY, undefined)
        })
    }

    /// `private mixed $name = null`
    pub fn declare_private(&self, name: &str) -> Result<()> {
        self.declare(name, Type::MIXED, ffi::ZEND_ACC_PRIVATE, Zval::null())
    }

    fn declare(&self, name: &str, type_: Type, flags: u32, mut default: Zval) -> Result<()> {
        let type_ = ZendType::empty_from_type(type_.base, false, false, type_.is_nullable)
            .ok_or(RegistrationError::InvalidProperty { property: name.into() })?;
        // SAFETY: the class is registered, and the default is not counted.
        unsafe {
            let no_comment = ptr::null_mut();
            ffi::zend_declare_typed_property(
                self.raw(),
                interned(name),
                &mut default,
                flags as _,
                no_comment,
                type_,
            );
        }
        Ok(())
    }

    /// `values` are in the order, and of the types, given to [`Class::register_record`].
    pub fn record<const N: usize>(&self, values: [Zval; N]) -> Zval {
        assert_eq!(self.entry().default_properties_count as usize, N);
        let object = ZendObject::new(self.entry()).into_raw();
        // SAFETY: the new object has `N` slots, all still undefined.
        unsafe {
            (&raw mut (*object).properties_table).cast::<[Zval; N]>().write(values);
            value(ext_php_rs::boxed::ZBox::from_raw(object))
        }
    }

    /// Throws an exception of this class with one of its properties set.
    pub fn throw_with(&self, message: &str, property: &str, value: &Zval) -> Error {
        if let Some(exception) = throw_object(self.entry(), message) {
            // SAFETY: the exception is pending, so it is live.
            unsafe { self.update(exception, property, value) };
        }
        Error::Interrupted
    }

    /// Sets a property as a method of this class would. It fails if PHP refuses the value.
    pub fn write(&self, object: &Zval, property: &str, value: &Zval) -> Result<(), Error> {
        if object.object().is_some() {
            // SAFETY: the value holds a live object.
            unsafe { self.update(object.dereference().value.obj, property, value.dereference()) };
        }
        if flow::has_exception() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// # Safety
    /// `object` must be live.
    unsafe fn update(&self, object: *mut ZendObject, property: &str, value: &Zval) {
        let (name, value) = (property.as_ptr().cast(), ptr::from_ref(value).cast_mut());
        // SAFETY: the caller vouches for the object. The property gets its own reference to the value.
        unsafe { ffi::zend_update_property(self.raw(), object, name, property.len(), value) };
    }

    /// Reads a property as a method of this class would.
    pub fn read(&self, object: &Zval, property: &str) -> Zval {
        let mut scratch = Zval::new();
        // SAFETY: the object is live. The result points into it, to `scratch`, or to a shared null.
        object.object().map_or_else(Zval::null, |_| unsafe {
            let (object, name) = (object.dereference().value.obj, property.as_ptr().cast());
            let found = ffi::zend_read_property(self.raw(), object, name, property.len(), true, &mut scratch);
            (*found).dereference().shallow_clone()
        })
    }
}

impl Function {
    /// Adds what ext-php-rs cannot declare. Call it while the module starts.
    pub fn complete(&self) -> Result<()> {
        // SAFETY: PHP registers a module's functions before it starts the module.
        unsafe { self.complete_signature((*ffi::ext_php_rs_compiler_globals()).function_table) }
    }

    /// # Safety
    /// `table` must be the table of functions in which this one was registered.
    unsafe fn complete_signature(&self, table: *const ffi::HashTable) -> Result<()> {
        // SAFETY: the function was just registered with these parameters, and nothing uses it yet.
        unsafe {
            let function: *mut ffi::zend_internal_function = find(table, self.name)?;
            for (index, parameter) in self.parameters.iter().enumerate() {
                if parameter.type_.or_string {
                    (*(*function).arg_info.add(index)).type_.type_mask |= 1 << ffi::IS_STRING;
                }
                if parameter.is_sensitive {
                    let (attributes, name) =
                        (&raw mut (*function).attributes, interned("SensitiveParameter"));
                    ffi::zend_add_attribute(
                        attributes,
                        name,
                        0,
                        ffi::ZEND_ATTRIBUTE_PERSISTENT,
                        index as u32 + 1,
                        0,
                    );
                }
            }
        }
        Ok(())
    }
}

/// Does nothing if an exception, an exit or a fatal error is already under way.
pub fn throw(class: &ClassEntry, message: &str) -> Error {
    throw_object(class, message);
    Error::Interrupted
}

fn throw_object(class: &ClassEntry, message: &str) -> Option<*mut ZendObject> {
    // SAFETY: PHP copies the message, and does not change the class.
    (!flow::has_exception() && !flow::is_bailing_out()).then(|| unsafe {
        ffi::zend_throw_exception(ptr::from_ref(class).cast_mut(), c_string(message).as_ptr(), 0)
    })
}

pub fn runtime_exception() -> &'static ClassEntry {
    // SAFETY: the compiler's class table holds pointers to class entries, and internal ones outlive the module.
    let found = unsafe {
        find((*ffi::ext_php_rs_compiler_globals()).class_table, "RuntimeException").map(|class| &*class)
    };
    found.expect("SPL is part of every PHP, and starts before any loaded extension")
}

fn interned(text: &str) -> *mut ZendStr {
    ZendStr::new_interned(text, true).into_raw()
}

/// # Safety
/// `table` must hold pointers to `T` under lower-case names.
pub(super) unsafe fn find<T>(table: *const ffi::HashTable, name: &str) -> Result<*mut T> {
    // SAFETY: the caller vouches for the table.
    let found = unsafe { ffi::zend_hash_str_find_ptr_lc(table, name.as_ptr().cast(), name.len()) };
    if found.is_null() { Err(RegistrationError::InvalidPointer) } else { Ok(found.cast()) }
}
