//! Signatures of functions and methods.

use ext_php_rs::args::Arg;
use ext_php_rs::builders::FunctionBuilder;
use ext_php_rs::flags::{DataType, MethodFlags};
use ext_php_rs::types::Zval;
use ext_php_rs::zend::ExecuteData;

pub type Handler = extern "C" fn(&mut ExecuteData, &mut Zval);

#[derive(Clone, Copy)]
pub struct Type {
    pub(super) base: DataType,
    pub(super) is_nullable: bool,
    /// ext-php-rs has no unions, so `Class::register` adds this half.
    pub(super) or_string: bool,
}

impl Type {
    pub const ARRAY: Self = Self::of(DataType::Array);
    pub const ARRAY_OR_STRING: Self = Self { or_string: true, ..Self::ARRAY };
    pub const BOOL: Self = Self::of(DataType::Bool);
    pub const CALLABLE: Self = Self::of(DataType::Callable);
    pub const FLOAT: Self = Self::of(DataType::Double);
    pub const INT: Self = Self::of(DataType::Long);
    pub const MIXED: Self = Self::of(DataType::Mixed);
    pub const STRING: Self = Self::of(DataType::String);
    pub const VOID: Self = Self::of(DataType::Void);

    const fn of(base: DataType) -> Self {
        Self { base, is_nullable: false, or_string: false }
    }

    pub const fn object(class: &'static str) -> Self {
        Self::of(DataType::object(class))
    }

    pub const fn or_null(self) -> Self {
        Self { is_nullable: true, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub(super) type_: Type,
    /// As PHP source.
    default: Option<&'static str>,
    is_variadic: bool,
    pub(super) is_sensitive: bool,
}

impl Parameter {
    pub const fn required(name: &'static str, type_: Type) -> Self {
        Self { name, type_, default: None, is_variadic: false, is_sensitive: false }
    }

    pub const fn defaulted(name: &'static str, type_: Type, default: &'static str) -> Self {
        Self { default: Some(default), ..Self::required(name, type_) }
    }

    /// `?type $name = null`
    pub const fn optional(name: &'static str, type_: Type) -> Self {
        Self::defaulted(name, type_.or_null(), "null")
    }

    pub const fn variadic(name: &'static str, type_: Type) -> Self {
        Self { is_variadic: true, ..Self::required(name, type_) }
    }

    /// Hidden in traces, from PHP 8.2.
    pub const fn sensitive(self) -> Self {
        Self { is_sensitive: true, ..self }
    }

    fn to_arg(self) -> Arg<'static> {
        let mut arg = Arg::new(self.name, self.type_.base);
        if self.type_.is_nullable {
            arg = arg.allow_null();
        }
        if self.is_variadic {
            arg = arg.is_variadic();
        }
        self.default.into_iter().fold(arg, Arg::default)
    }
}

#[derive(Clone)]
pub struct Function {
    pub(super) name: &'static str,
    pub(super) parameters: Vec<Parameter>,
    pub(super) flags: MethodFlags,
    returns: Option<Type>,
    handler: Handler,
}

impl Function {
    pub fn new(name: &'static str, parameters: &[Parameter], returns: Type, handler: Handler) -> Self {
        Self { name, returns: Some(returns), ..Self::constructor(parameters, handler) }
    }

    pub fn constructor(parameters: &[Parameter], handler: Handler) -> Self {
        let parameters = parameters.to_vec();
        Self { name: "__construct", parameters, flags: MethodFlags::Public, returns: None, handler }
    }

    pub fn with_flags(self, flags: MethodFlags) -> Self {
        Self { flags, ..self }
    }
}

impl From<Function> for FunctionBuilder<'static> {
    fn from(function: Function) -> Self {
        // The builder expects a variadic parameter in this count, and takes it off itself.
        let required = function.parameters.iter().filter(|parameter| parameter.default.is_none()).count();
        let builder = Self::new(function.name, function.handler).required_args(required);
        let builder = function.parameters.into_iter().map(Parameter::to_arg).fold(builder, Self::arg);
        match function.returns {
            Some(type_) => builder.returns(type_.base, false, type_.is_nullable),
            None => builder,
        }
    }
}
