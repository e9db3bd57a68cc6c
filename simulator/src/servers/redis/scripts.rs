//! Runs the backend's scripts on Lua 5.1, as Redis does.

use std::cell::RefCell;
use std::collections::BTreeMap;

use mlua::{Function, Lua, LuaString, MultiValue, Value, Variadic};
use xxhash_rust::xxh3::xxh3_64;

use super::resp::{Reply, Words};
use super::store::Store;
use crate::flaws::Flaw;

/// All servers share one, since a script leaves nothing behind in it.
struct Interpreter {
    lua: Lua,
    run_script: Function,
    /// By a hash of the source that was sent.
    compiled: RefCell<BTreeMap<u64, Script>>,
}

#[derive(Clone)]
pub struct Script {
    pub hash: String,
    function: Function,
}

thread_local!(static INTERPRETER: Interpreter = Interpreter::new().expect("the sandbox loads"));

impl Interpreter {
    fn new() -> mlua::Result<Self> {
        let lua = Lua::new();
        let run_command = lua.create_function(|lua, arguments: Variadic<LuaString>| {
            let arguments: smallvec::SmallVec<[_; 8]> = arguments.iter().map(LuaString::as_bytes).collect();
            let words: Words = arguments.iter().map(|word| &**word).collect();
            let reply = lua.app_data_mut::<Store>().expect("a script has a store").run(&words);
            to_lua(lua, reply)
        })?;
        let run_script = lua.load(include_str!("sandbox.lua")).set_name("=sandbox").call(run_command)?;
        Ok(Self { lua, run_script, compiled: RefCell::default() })
    }
}

impl Script {
    /// A process runs with one flaw, so a script that was compiled before has it too.
    pub fn compile(source: &[u8], flaw: Option<&Flaw>) -> Self {
        INTERPRETER.with(|Interpreter { lua, compiled, .. }| {
            let compile = || {
                let text = String::from_utf8_lossy(source).into_owned();
                let text = flaw.into_iter().fold(text, |text, flaw| flaw.edit_script(text));
                let function = lua.load(text).set_name("=user_script").into_function();
                let hash = sha1_smol::Sha1::from(source).digest().to_string();
                Self { hash, function: function.unwrap_or_else(|error| panic!("{error}")) }
            };
            compiled.borrow_mut().entry(xxh3_64(source)).or_insert_with(compile).clone()
        })
    }

    /// `arguments` has the keys first. Panics on an error of Lua itself.
    pub fn run(&self, store: &mut Store, keys: usize, arguments: &[&[u8]]) -> Reply {
        INTERPRETER.with(|Interpreter { lua, run_script, .. }| {
            lua.set_app_data(std::mem::take(store));
            let call = || {
                let mut values = MultiValue::with_capacity(arguments.len() + 2);
                values.extend([Value::Function(self.function.clone()), Value::Integer(keys as _)]);
                for argument in arguments {
                    values.push_back(Value::String(lua.create_string(argument)?));
                }
                from_lua(run_script.call(values)?)
            };
            let reply = call();
            *store = lua.remove_app_data().expect("the store is still there");
            reply.unwrap_or_else(|error| panic!("a script failed: {error}"))
        })
    }
}

fn to_lua(lua: &Lua, reply: Reply) -> mlua::Result<Value> {
    Ok(match reply {
        Reply::Nil => Value::Boolean(false),
        Reply::Integer(number) => Value::Number(number as f64),
        Reply::Text(text) => Value::String(lua.create_string(text)?),
        Reply::Status(text) => Value::Table(lua.create_table_from([("ok", text)])?),
        Reply::Error(text) => Value::Table(lua.create_table_from([("err", text)])?),
        Reply::Array(items) | Reply::Map(items) | Reply::Push(items) => {
            let items: mlua::Result<Vec<_>> = items.into_iter().map(|item| to_lua(lua, item)).collect();
            Value::Table(lua.create_sequence_from(items?)?)
        }
    })
}

fn from_lua(value: Value) -> mlua::Result<Reply> {
    Ok(match value {
        Value::Boolean(true) => Reply::Integer(1),
        Value::Integer(number) => Reply::Integer(number),
        Value::Number(number) => Reply::Integer(number as i64),
        Value::String(text) => Reply::text(text.as_bytes()),
        Value::Table(table) if let Some(text) = table.raw_get("err")? => Reply::Error(text),
        Value::Table(table) if let Some(text) = table.raw_get("ok")? => Reply::Status(text),
        Value::Table(table) => {
            Reply::Array(table.sequence_values().map(|item| from_lua(item?)).collect::<mlua::Result<_>>()?)
        }
        _ => Reply::Nil,
    })
}
