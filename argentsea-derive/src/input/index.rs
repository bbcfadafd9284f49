//! The attributes `index` and `unique`.

use argentsea_catalog::{Dialect, finder_name};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Error, Ident, LitBool, LitInt, LitStr, Result, Token};

#[derive(Clone, Default)]
pub struct Index {
    /// The path of each field.
    pub fields: Vec<LitStr>,
    pub is_unique: bool,
    pub ignore_case: bool,
    pub condition: Option<LitStr>,
    pub name: Option<Ident>,
}

impl Index {
    /// Reads what is within the parentheses.
    pub fn parse(input: ParseStream, is_unique: bool) -> Result<Self> {
        let mut index = Self {
            is_unique,
            ..Self::default()
        };
        while !input.is_empty() {
            let path = field_path(input)?;
            let has_value = input.parse::<Option<Token![=]>>()?.is_some();
            let is_new = match (path.value().as_str(), has_value) {
                ("where", true) => index.condition.replace(input.parse()?).is_none(),
                ("name", true) => index.name.replace(input.parse()?).is_none(),
                ("ignore_case", true) => {
                    index.ignore_case = input.parse::<LitBool>()?.value;
                    true
                }
                (other, true) => {
                    let message = format!(
                        "unknown option `{other}`; write `where = \"...\"`, `name = by_something` or `ignore_case = true`"
                    );
                    return Err(Error::new(path.span(), message));
                }
                // In release 0.1, every bare word in an `index` was a field.
                ("ignore_case", _) if is_unique && !index.fields.is_empty() => {
                    !std::mem::replace(&mut index.ignore_case, true)
                }
                _ => {
                    index.fields.push(path.clone());
                    true
                }
            };
            if !is_new {
                let message = format!("`{}` is given twice; remove one", path.value());
                return Err(Error::new(path.span(), message));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(index)
    }

    pub fn finder_name(&self) -> String {
        let paths = Vec::from_iter(self.fields.iter().map(LitStr::value));
        let given = self.name.as_ref().map(|name| name.unraw().to_string());
        given.unwrap_or_else(|| finder_name(paths.iter().map(String::as_str)))
    }

    /// Whether the two cannot share a finder's name. Of those that release 0.1 took, the first has it.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let options = |it: &Self| {
            let condition = it.condition.as_ref().map(LitStr::value);
            (it.is_unique, it.ignore_case, condition)
        };
        let paths = |it: &Self| Vec::from_iter(it.fields.iter().map(LitStr::value));
        let is_bare = |it: &Self| options(it) == (false, false, None) && it.name.is_none();
        options(self) != options(other)
            || (paths(self) != paths(other) && !(is_bare(self) && is_bare(other)))
    }
}

/// Whether an attribute that may be wrapped in a dialect holds in this one.
pub fn holds_in(wrapper: Option<Dialect>, dialect: Dialect) -> bool {
    wrapper.is_none_or(|own| own == dialect)
}

fn field_path(input: ParseStream) -> Result<LitStr> {
    let span = input.span();
    let step = |input: ParseStream| match input.peek(LitInt) {
        true => Ok(input.parse::<LitInt>()?.to_string()),
        false => Ok(Ident::parse_any(input)?.unraw().to_string()),
    };
    let steps = Punctuated::<_, Token![.]>::parse_separated_nonempty_with(input, step)?;
    Ok(LitStr::new(&Vec::from_iter(steps).join("."), span))
}
