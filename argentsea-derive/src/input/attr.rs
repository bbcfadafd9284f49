//! Reads `#[argentsea(...)]`. Values keep their tokens, so that errors can underline them.

use argentsea_catalog::Dialect;
use proc_macro2::Span;
use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, LitBool, LitInt, LitStr, Path, Result, Token, Type, token};

use super::index::Index;
use super::suggest::nearest;

/// How an attribute is written.
#[derive(Clone, Copy)]
enum Form {
    Flag,
    /// Bare, or `= true` or `= false`.
    Switch,
    Text,
    Number,
    Type,
    Path,
    /// One string or a list of them.
    Names,
    /// Bare, or as `Names`.
    Key,
    /// A string, or `(statement = "...")`.
    Query,
    /// Fields in parentheses, each perhaps with a path into it, then options.
    Fields,
}

impl Form {
    fn example(self, name: &str) -> String {
        match self {
            Self::Flag => format!("`{name}`, with no value"),
            Self::Switch => format!("`{name} = true` or `{name} = false`"),
            Self::Text => format!("`{name} = \"...\"`"),
            Self::Number => format!("`{name} = 10`"),
            Self::Type => format!("`{name} = Type`, with no quotes"),
            Self::Path => format!("`{name} = path::to::function`, with no quotes"),
            Self::Names => format!("`{name} = [\"a\", \"b\"]`"),
            Self::Key => format!("`{name}`, `{name} = \"id\"` or `{name} = [\"a\", \"b\"]`"),
            Self::Fields => format!("`{name}(field, other.inner)`, with no quotes"),
            Self::Query => {
                format!("`{name} = \"schema.routine\"` or `{name}(statement = \"file\")`")
            }
        }
    }
}

/// Where attributes stand.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Model,
    State,
    Call,
    Field,
    Enum,
    Variant,
    Newtype,
    ModelEnum,
    ModelVariant,
}

impl Target {
    fn is_sort_of_any(self, targets: &[Self]) -> bool {
        match self {
            Self::ModelEnum => targets.contains(&Self::Enum),
            Self::ModelVariant => targets.contains(&Self::Variant),
            _ => false,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Model => "a `Model`",
            Self::State => "a `GrainState`",
            Self::Call => "a `Call`",
            Self::Field => "a field",
            Self::Enum => "an enum",
            Self::Variant => "a variant",
            Self::Newtype => "a newtype",
            Self::ModelEnum => "an enum that is a `Model`",
            Self::ModelVariant => "a variant of a `Model`",
        }
    }
}

/// Whether an attribute can differ between the dialects.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    PerDialect,
    Always,
}

const VOCABULARY: &[(&str, Form, Reach, &[Target])] = {
    use Reach::*;
    use Target::*;
    &[
        ("table", Form::Text, PerDialect, &[State]),
        ("index", Form::Fields, PerDialect, &[State]),
        ("unique", Form::Fields, PerDialect, &[State]),
        ("check", Form::Text, PerDialect, &[Model, State]),
        ("read", Form::Query, PerDialect, &[State]),
        ("write", Form::Query, PerDialect, &[State]),
        ("clear", Form::Query, PerDialect, &[State]),
        ("name", Form::Text, Always, &[State]),
        ("part", Form::Text, PerDialect, &[State]),
        ("init", Form::Path, Always, &[State]),
        ("etag", Form::Switch, PerDialect, &[State]),
        ("batch", Form::Switch, PerDialect, &[State]),
        ("routine", Form::Text, PerDialect, &[Call]),
        ("statement", Form::Text, PerDialect, &[Call]),
        ("tenant", Form::Flag, Always, &[Call]),
        ("common", Form::Flag, Always, &[Call]),
        ("returns", Form::Type, PerDialect, &[Call]),
        ("idempotent", Form::Flag, PerDialect, &[Call]),
        ("output", Form::Type, PerDialect, &[State, Call]),
        ("ignore", Form::Names, PerDialect, &[State, Call]),
        ("param_prefix", Form::Text, PerDialect, &[State, Call]),
        (
            "rename_all",
            Form::Text,
            PerDialect,
            &[Model, State, Call, Enum, ModelEnum],
        ),
        ("rename_all_fields", Form::Text, PerDialect, &[ModelEnum]),
        ("tag", Form::Text, PerDialect, &[ModelEnum]),
        (
            "rename",
            Form::Text,
            PerDialect,
            &[Field, Variant, ModelVariant],
        ),
        ("key", Form::Key, PerDialect, &[Field]),
        ("primary", Form::Flag, Always, &[Field]),
        ("shard", Form::Text, PerDialect, &[Field]),
        ("ignore_case", Form::Switch, PerDialect, &[Field]),
        ("references", Form::Type, PerDialect, &[Field]),
        ("flatten", Form::Flag, Always, &[Field]),
        ("children", Form::Flag, Always, &[Field]),
        ("prefix", Form::Text, PerDialect, &[Field, ModelVariant]),
        ("skip", Form::Flag, PerDialect, &[Field]),
        ("len", Form::Number, PerDialect, &[Field, ModelEnum]),
        ("key_len", Form::Number, Always, &[Field]),
        ("precision", Form::Number, PerDialect, &[Field]),
        ("scale", Form::Number, PerDialect, &[Field]),
        ("sql_type", Form::Text, PerDialect, &[Field, ModelEnum]),
        ("truncate", Form::Flag, PerDialect, &[Field]),
        ("fill", Form::Text, Always, &[Field]),
        ("default", Form::Text, PerDialect, &[Field]),
        (
            "was",
            Form::Names,
            PerDialect,
            &[State, Field, Variant, ModelEnum, ModelVariant],
        ),
        ("other", Form::Flag, Always, &[Variant, ModelVariant]),
    ]
};

enum Value {
    Switch(bool),
    Texts(Vec<LitStr>),
    Statement(LitStr),
    Number(LitInt),
    Type(Box<Type>),
    Path(Path),
    Index(Box<Index>),
}

/// One attribute. An accessor for another form of value gives nothing.
pub struct Attr {
    pub name: &'static str,
    pub span: Span,
    /// The dialect that it is wrapped in.
    pub dialect: Option<Dialect>,
    value: Value,
}

impl Attr {
    pub fn is_on(&self) -> bool {
        !matches!(self.value, Value::Switch(false))
    }

    pub fn texts(&self) -> &[LitStr] {
        match &self.value {
            Value::Texts(texts) => texts,
            Value::Statement(file) => std::slice::from_ref(file),
            _ => &[],
        }
    }

    pub fn text(&self) -> Option<&LitStr> {
        self.texts().first()
    }

    /// The same attribute with another value, in the place of its own.
    pub fn with_text(&self, text: &str) -> Self {
        let text = LitStr::new(text, self.text().map_or(self.span, LitStr::span));
        Self {
            value: Value::Texts(vec![text]),
            ..*self
        }
    }

    pub fn is_statement(&self) -> bool {
        self.name == "statement" || matches!(self.value, Value::Statement(_))
    }

    pub fn number(&self) -> Option<&LitInt> {
        match &self.value {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn ty(&self) -> Option<&Type> {
        match &self.value {
            Value::Type(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.value {
            Value::Path(path) => Some(path),
            _ => None,
        }
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(self.span, message)
    }
}

/// The attributes of one item.
#[derive(Default)]
pub struct Attrs(Vec<Attr>);

impl Attrs {
    pub fn parse(attributes: &[Attribute], target: Target) -> Result<Self> {
        let mut attrs = Self::default();
        for attribute in attributes {
            if attribute.path().is_ident("argentsea") {
                attribute.parse_nested_meta(|meta| attrs.read(&meta, target, None))?;
            }
        }
        Ok(attrs)
    }

    /// The attribute that holds in a dialect: its own, or else the unwrapped one.
    pub fn get(&self, name: &str, dialect: Dialect) -> Option<&Attr> {
        self.wrapped_in(name, Some(dialect))
            .or_else(|| self.wrapped_in(name, None))
    }

    /// The attribute in whatever dialect has it.
    pub fn any(&self, name: &str) -> Option<&Attr> {
        self.0.iter().find(|attr| attr.name == name)
    }

    pub fn text(&self, name: &str, dialect: Dialect) -> Option<&LitStr> {
        self.get(name, dialect)?.text()
    }

    pub fn switch(&self, name: &str, dialect: Dialect) -> Option<bool> {
        self.get(name, dialect).map(Attr::is_on)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Attr> {
        self.0.iter()
    }

    /// Each `index` and `unique`.
    pub fn indexes(&self) -> impl Iterator<Item = (&Attr, &Index)> {
        self.iter().filter_map(|attr| match &attr.value {
            Value::Index(index) => Some((attr, &**index)),
            _ => None,
        })
    }

    fn wrapped_in(&self, name: &str, dialect: Option<Dialect>) -> Option<&Attr> {
        self.iter()
            .find(|attr| attr.name == name && attr.dialect == dialect)
    }

    fn read(
        &mut self,
        meta: &ParseNestedMeta,
        target: Target,
        dialect: Option<Dialect>,
    ) -> Result<()> {
        let span = meta.path.span();
        let word = meta.path.require_ident()?.to_string();
        let wrapper = Dialect::ALL.into_iter().find(|d| d.keyword() == word);
        if wrapper.is_some() && dialect.is_none() {
            return meta.parse_nested_meta(|inner| self.read(&inner, target, wrapper));
        }

        let Some(&(name, form, reach, targets)) = VOCABULARY.iter().find(|entry| entry.0 == word)
        else {
            return Err(Error::new(span, unknown(&word, target)));
        };
        if !targets.contains(&target) {
            let places = targets.iter().filter(|it| !it.is_sort_of_any(targets));
            let places: Vec<_> = places.map(|target| target.noun()).collect();
            let (places, here) = (one_of(&places), target.noun());
            return Err(Error::new(
                span,
                format!("`{name}` belongs on {places}, not on {here}"),
            ));
        }
        if let (Some(dialect), Reach::Always) = (dialect, reach) {
            let wrapper = dialect.keyword();
            let message =
                format!("`{name}` holds for both dialects; move it out of `{wrapper}(...)`");
            return Err(Error::new(span, message));
        }
        if self.wrapped_in(name, dialect).is_some() && !matches!(name, "index" | "unique" | "check")
        {
            return Err(Error::new(
                span,
                format!("`{name}` is given twice; remove one"),
            ));
        }
        let value = match form {
            Form::Fields => read_index(meta, name == "unique")?,
            _ => read_value(meta, form).ok(),
        };
        let value = value
            .filter(|_| meta.input.is_empty() || meta.input.peek(Token![,]))
            .ok_or_else(|| Error::new(span, format!("write this as {}", form.example(name))))?;
        self.0.push(Attr {
            name,
            span,
            dialect,
            value,
        });
        Ok(())
    }
}

fn read_value(meta: &ParseNestedMeta, form: Form) -> Result<Value> {
    let is_bare = !meta.input.peek(Token![=]);
    Ok(match form {
        Form::Flag => Value::Switch(true),
        Form::Switch | Form::Key if is_bare => Value::Switch(true),
        Form::Switch => Value::Switch(meta.value()?.parse::<LitBool>()?.value),
        Form::Query if is_bare => {
            let mut file = None;
            meta.parse_nested_meta(|inner| {
                if inner.path.is_ident("statement") {
                    file = Some(inner.value()?.parse()?);
                }
                Ok(())
            })?;
            Value::Statement(file.ok_or_else(|| meta.error("no statement"))?)
        }
        Form::Text | Form::Query => Value::Texts(vec![meta.value()?.parse()?]),
        Form::Fields => return Err(meta.error("it is an index")),
        Form::Number => Value::Number(meta.value()?.parse()?),
        Form::Type => Value::Type(meta.value()?.parse()?),
        Form::Path => Value::Path(meta.value()?.parse()?),
        Form::Names | Form::Key => {
            let input = meta.value()?;
            if !input.peek(token::Bracket) {
                return Ok(Value::Texts(vec![input.parse()?]));
            }
            let list;
            syn::bracketed!(list in input);
            let names = Punctuated::<LitStr, Token![,]>::parse_terminated(&list)?;
            if names.is_empty() {
                return Err(meta.error("no names"));
            }
            Value::Texts(names.into_iter().collect())
        }
    })
}

/// Gives nothing if it is not in the form of one.
fn read_index(meta: &ParseNestedMeta, is_unique: bool) -> Result<Option<Value>> {
    if !meta.input.peek(token::Paren) {
        return Ok(None);
    }
    let list;
    syn::parenthesized!(list in meta.input);
    if list.is_empty() || list.peek(LitStr) {
        return Ok(None);
    }
    let index = Index::parse(&list, is_unique)?;
    Ok((!index.fields.is_empty()).then(|| Value::Index(index.into())))
}

fn one_of(choices: &[&str]) -> String {
    match choices {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => choices.concat(),
    }
}

fn unknown(word: &str, target: Target) -> String {
    let known = VOCABULARY.iter().filter(|entry| entry.3.contains(&target));
    let known: Vec<_> = known.map(|entry| entry.0).collect();
    let wrappers = Dialect::ALL.map(Dialect::keyword);
    let advice = match nearest(word, known.iter().chain(&wrappers).copied()) {
        Some(nearest) if nearest != word => format!("did you mean `{nearest}`?"),
        _ if known.is_empty() => format!("{} takes none", target.noun()),
        _ => format!("{} takes `{}`", target.noun(), known.join("`, `")),
    };
    format!("unknown attribute `{word}`; {advice}")
}
