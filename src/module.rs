//! What PHP calls when it loads the extension, and at the end of each request.

use std::thread::LocalKey;

use distlock_core::engine;
use distlock_core::net::url;
use ext_php_rs::error::Result;
use ext_php_rs::prelude::*;
use ext_php_rs::zend::ModuleEntry;

use crate::callback::RequestCallback;
use crate::host::Host;
use crate::zend::{directory, fiber, flow, info, ini, interrupt, jit, origin, signal};
use crate::{
    activity, command, constructors, exceptions, inspection, listener, lock, multi_lock, on_lost, scope,
    settings, stats, suspend,
};

const SUCCESS: i32 = 0;
const FAILURE: i32 = -1;

const CALLBACKS: [&LocalKey<RequestCallback>; 3] = [&listener::LISTENER, &suspend::WAIT, &suspend::WHEN];

#[php_module]
pub fn module(module: ModuleBuilder) -> ModuleBuilder {
    inspection::functions()
        .into_iter()
        .chain(command::functions())
        .fold(module, |module, function| module.function(function.into()))
        .function(listener::function().into())
        .function(stats::function().into())
        .function(activity::activity_function().into())
        .function(activity::metrics_function().into())
        .function(suspend::function().into())
        .function(suspend::end_task_function().into())
        .startup_function(start)
        .shutdown_function(stop)
        .request_startup_function(start_request)
        .request_shutdown_function(end_script)
        .post_deactivate_function(end_request)
        .info_function(print_info)
}

extern "C" fn start(_type: i32, module_number: i32) -> i32 {
    command::record_inheritance();
    ini::register(&settings::ALL, module_number);
    settings::warn_of_unknown_names();
    url::read_php_settings_with(ini::path_in);
    if ext_php_rs::PHP_ZTS {
        distlock_core::working_directory::read_with(directory::of_this_thread);
    } else {
        engine::release_at_exit();
    }
    engine::cut_leases_at_signal(signal::replace_default_actions);
    fiber::observe();
    interrupt::handle_with(on_lost::call_due);
    let registered = register_classes();
    // A thread-safe PHP gives this thread new entries before its first request.
    ini::forget_entries();
    registered.map_or(FAILURE, |()| SUCCESS)
}

fn register_classes() -> Result<()> {
    exceptions::register()?;
    listener::register()?;
    activity::register()?;
    lock::register()?;
    constructors::register()?;
    scope::register()?;
    inspection::register()?;
    multi_lock::register()
}

extern "C" fn stop(_type: i32, _module_number: i32) -> i32 {
    engine::shut_down();
    SUCCESS
}

extern "C" fn start_request(_type: i32, _module_number: i32) -> i32 {
    jit::make_interruptible();
    SUCCESS
}

/// Holds outlast this: the session module writes later.
extern "C" fn end_script(_type: i32, _module_number: i32) -> i32 {
    flow::enter(|| CALLBACKS.iter().for_each(|callback| drop(callback.with(|own| own.replace(None)))));
    SUCCESS
}

/// Every PHP object has been freed. A hold is left only if a fatal error skipped its owner.
extern "C" fn end_request() -> i32 {
    CALLBACKS.iter().for_each(|callback| callback.with(RequestCallback::forget));
    flow::enter(|| {
        fiber::drop_stranded_waits();
        engine::end_request(&Host::SILENT);
        engine::take_ended_holds().for_each(fiber::drop_stranded);
    });
    fiber::forget_all();
    interrupt::end_request();
    signal::end_request();
    origin::forget();
    ini::forget_entries();
    SUCCESS
}

extern "C" fn print_info(_module: *mut ModuleEntry) {
    flow::enter(|| {
        info::table(None, &[["distlock support", "enabled"], ["Version", env!("CARGO_PKG_VERSION")]]);
        info::table(Some(["Directive", "Local Value", "Master Value"]), &settings::shown());
    });
}
