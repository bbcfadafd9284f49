//! The section `Orleans:Restate`, which has silos and their callers go through Restate.

use secrecy::SecretString;

use crate::config::error::ConfigError;
use crate::config::section::Section;

/// The settings as written. The silo's crate checks their forms.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "grain"), allow(dead_code, reason = "for silos only"))]
pub struct RestateSettings {
    /// The URLs of the ingress.
    pub ingress: Vec<String>,
    /// The first seals calls, and all open them.
    pub keys: Vec<SecretString>,
    /// Hides the names of grains.
    pub name_key: SecretString,
    /// The public keys of Restate's request signatures.
    pub identity_keys: Vec<String>,
}

impl RestateSettings {
    pub(super) fn read(section: &Section<'_>) -> Result<Self, ConfigError> {
        section.allow_only(&["Ingress", "Keys", "NameKey", "IdentityKeys"])?;
        let list = |key| -> Result<Vec<String>, ConfigError> {
            let elements = section.child(key).map(|list| list.elements()).transpose()?;
            let texts = elements.iter().flatten().map(Section::parse);
            texts.filter_map(Result::transpose).collect()
        };
        let (ingress, keys) = (list("Ingress")?, list("Keys")?);
        if ingress.is_empty() {
            return Err(section.error("needs Ingress, an array of URLs"));
        }
        let (false, Some(name_key)) = (keys.is_empty(), section.get::<String>("NameKey")?) else {
            let problem =
                "needs the array Keys and a NameKey: make each with `openssl rand -base64 32`";
            return Err(section.error(problem));
        };
        Ok(Self {
            ingress,
            keys: keys.into_iter().map(Into::into).collect(),
            name_key: name_key.into(),
            identity_keys: list("IdentityKeys")?,
        })
    }
}
