//! PHP objects that own a Rust value, and their life cycle.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, offset_of};
use std::ptr;
use std::sync::OnceLock;

use distlock_core::Result;
use ext_php_rs::boxed::ZBox;
use ext_php_rs::types::{ZendHashTable, ZendObject, Zval};
use ext_php_rs::zend::{ClassEntry, ce};

use super::ffi::{self, zend_object_handlers};
use super::{Class, flow, throw, value};

/// The Rust value inside the objects of one class and its subclasses.
pub trait Native: Sized + 'static {
    const CLONE_REFUSAL: &'static str;

    /// A static of this type's own: its address tells the type's objects from all others.
    fn handlers() -> &'static Handlers<Self>;

    /// Every PHP value that it keeps, for the cycle collector.
    fn references(&self) -> impl Iterator<Item = &Zval>;

    /// Whether [`tracked_objects`] finds it. The answer never changes.
    fn is_tracked(&self) -> bool {
        false
    }

    /// True if `destruct` has nothing to do.
    fn is_idle(&self) -> bool {
        false
    }

    /// The last reference is going, and any `__destruct` has run. PHP skips this in a cycle, after a
    /// fatal error, and for what is still in use when the request ends.
    fn destruct(&self);

    /// Always comes last. It must run no PHP code.
    fn free(&self);
}

thread_local! {
    /// Each leaves when it is freed.
    static TRACKED: RefCell<BTreeSet<*mut ZendObject>> = const { RefCell::new(BTreeSet::new()) };
    /// Like PHP's own buffer for the cycle collector, it is valid until the next object is asked.
    static REFERENCES: RefCell<Vec<ManuallyDrop<Zval>>> = const { RefCell::new(Vec::new()) };
}

/// `is_wanted` must run no PHP code.
pub fn tracked_objects<T: Native>(is_wanted: impl Fn(&T) -> bool) -> Vec<Zval> {
    // SAFETY: a tracked object has not been freed, and the value takes a reference of its own.
    let wanted = |object: &*mut ZendObject| unsafe {
        Instance::<T>::from_raw(*object)?.peek().is_some_and(&is_wanted).then(|| value(&mut **object))
    };
    TRACKED.with_borrow(|tracked| tracked.iter().filter_map(wanted).collect())
}

pub struct Handlers<T>(OnceLock<zend_object_handlers>, PhantomData<fn(T)>);

impl<T> Handlers<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new(), PhantomData)
    }
}

#[repr(C)]
struct Layout<T> {
    /// Empty until the constructor has run.
    native: OnceCell<T>,
    /// Last, as its properties follow it.
    object: ZendObject,
}

/// A borrowed PHP object with room for a `T`.
pub struct Instance<'a, T> {
    object: *mut ZendObject,
    native: &'a OnceCell<T>,
}

impl<'a, T: Native> Instance<'a, T> {
    /// # Safety
    /// `object` must stay live for `'a`.
    pub(super) unsafe fn from_raw(object: *mut ZendObject) -> Option<Self> {
        // SAFETY: only `create::<T>` sets these handlers, on an object inside a `Layout<T>`.
        unsafe {
            ptr::eq((*object).handlers, handlers::<T>())
                .then(|| Self { object, native: &(*layout::<T>(object)).native })
        }
    }

    pub fn of(value: &'a Zval) -> Option<Self> {
        let value = value.dereference();
        // SAFETY: the value is an object, and keeps it alive.
        value.is_object().then(|| unsafe { Self::from_raw(value.value.obj) })?
    }

    pub fn peek(&self) -> Option<&'a T> {
        self.native.get()
    }

    pub fn get(&self) -> Result<&'a T> {
        self.peek().ok_or_else(|| self.refuse("is not initialized: its constructor was not called"))
    }

    /// A second value would replace the first under a running method, and orphan its hold.
    pub fn initialize(&self, native: T) -> Result<()> {
        let is_tracked = native.is_tracked();
        self.native
            .set(native)
            .map_err(|_| self.refuse("is already initialized: create a new one instead"))?;
        if is_tracked {
            TRACKED.with_borrow_mut(|tracked| tracked.insert(self.object));
        }
        Ok(())
    }

    /// A copy of the properties that a subclass or the program added.
    pub fn properties(&self) -> ZBox<ZendHashTable> {
        // SAFETY: the object is live, and the copy is ours.
        unsafe { ZBox::from_raw(ffi::zend_array_dup(ffi::zend_std_get_properties(self.object))) }
    }

    fn refuse(&self, reason: &str) -> distlock_core::Error {
        // SAFETY: the object is live, and so is its class.
        let name = unsafe { (*(*self.object).ce).name() }.unwrap_or_default();
        // The name of an anonymous class goes on after a NUL.
        throw(ce::error(), &format!("The {} object {reason}", name.split('\0').next().unwrap_or(name)))
    }
}

impl Class {
    /// Gives each object room for a `T`. Call it before registering a subclass.
    pub fn embed<T: Native>(&self) {
        // SAFETY: the class is registered, and has no objects yet.
        unsafe { (*self.raw()).__bindgen_anon_2.create_object = Some(create::<T>) }
    }

    /// An object of a class that embeds `T`, made without its constructor.
    pub fn instantiate<T: Native>(&self, native: T) -> Result<Zval> {
        let object = value(ZendObject::new(self.entry()));
        Instance::of(&object).expect("the class embeds this type").initialize(native)?;
        Ok(object)
    }
}

fn handlers<T: Native>() -> &'static zend_object_handlers {
    T::handlers().0.get_or_init(|| zend_object_handlers {
        offset: offset_of!(Layout<T>, object) as c_int,
        dtor_obj: Some(destruct::<T>),
        free_obj: Some(free::<T>),
        clone_obj: Some(clone::<T>),
        get_gc: Some(references::<T>),
        compare: Some(compare),
        // SAFETY: a constant table.
        ..unsafe { ptr::read(&raw const ffi::std_object_handlers) }
    })
}

fn layout<T>(object: *mut ZendObject) -> *mut Layout<T> {
    object.wrapping_byte_sub(offset_of!(Layout<T>, object)).cast()
}

/// # Safety
/// `object` must come from `create::<T>`, and not be freed during `'a`.
unsafe fn native<'a, T>(object: *mut ZendObject) -> Option<&'a T> {
    // SAFETY: the caller vouches for the object.
    unsafe { (*layout::<T>(object)).native.get() }
}

unsafe extern "C" fn create<T: Native>(class: *mut ClassEntry) -> *mut ZendObject {
    const { assert!(align_of::<Layout<T>>() <= ffi::ZEND_MM_ALIGNMENT as usize) };
    // SAFETY: the allocation fits the layout and the class's properties, and each part is initialized.
    unsafe {
        let layout = ffi::ext_php_rs_zend_object_alloc(size_of::<Layout<T>>(), class).cast::<Layout<T>>();
        (&raw mut (*layout).native).write(OnceCell::new());
        let object = &raw mut (*layout).object;
        ffi::zend_object_std_init(object, class);
        ffi::object_properties_init(object, class);
        (*object).handlers = handlers::<T>();
        object
    }
}

unsafe extern "C" fn destruct<T: Native>(object: *mut ZendObject) {
    // SAFETY: PHP holds one reference during this call; any other means that the object lives on.
    unsafe {
        ffi::zend_objects_destroy_object(object);
        if let Some(native) =
            native::<T>(object).filter(|native| (*object).gc.refcount == 1 && !native.is_idle())
        {
            flow::enter(|| native.destruct());
        }
    }
}

unsafe extern "C" fn free<T: Native>(object: *mut ZendObject) {
    // SAFETY: PHP calls this once, when no method is running on the object, or ever will go on.
    flow::enter(|| unsafe {
        if let Some(native) = (*layout::<T>(object)).native.take() {
            if native.is_tracked() {
                TRACKED.with_borrow_mut(|tracked| tracked.remove(&object));
            }
            native.free();
        }
        ffi::zend_object_std_dtor(object);
    });
}

/// An object that was never constructed owns nothing, and mocking libraries clone those.
unsafe extern "C" fn clone<T: Native>(original: *mut ZendObject) -> *mut ZendObject {
    // SAFETY: the original is live. PHP needs an object back even with an exception, and frees it.
    unsafe {
        let copy = create::<T>((*original).ce);
        if native::<T>(original).is_some() {
            (*copy).gc.u.type_info |= ffi::IS_OBJ_DESTRUCTOR_CALLED;
            throw(ce::error(), T::CLONE_REFUSAL);
        } else {
            ffi::zend_objects_clone_members(copy, original);
        }
        copy
    }
}

unsafe extern "C" fn references<T: Native>(
    object: *mut ZendObject,
    table: *mut *mut Zval,
    count: *mut c_int,
) -> *mut ZendHashTable {
    // SAFETY: the values live as long as the object, and their copies are never dropped.
    unsafe {
        REFERENCES.with_borrow_mut(|copies| {
            let references = native::<T>(object).into_iter().flat_map(T::references);
            copies.clear();
            copies.extend(references.map(|reference| ManuallyDrop::new(ptr::read(reference))));
            *table = copies.as_mut_ptr().cast();
            *count = copies.len() as c_int;
        });
        ffi::zend_std_get_properties(object)
    }
}

/// PHP finds an object equal to itself before it asks.
unsafe extern "C" fn compare(left: *mut Zval, right: *mut Zval) -> c_int {
    // SAFETY: PHP passes live values.
    unsafe {
        if (*left).is_object() && (*right).is_object() {
            ffi::ZEND_UNCOMPARABLE as c_int
        } else {
            ffi::zend_std_compare_objects(left, right)
        }
    }
}
