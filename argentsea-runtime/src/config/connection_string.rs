//! Reads an ADO.NET connection string, with the keywords of SqlClient or of Npgsql.

use argentsea_catalog::Dialect;

use super::parse::Keyword;

/// Apart from these, a keyword is its key with spaces in it.
fn synonyms(dialect: Dialect) -> &'static [(&'static str, &'static [&'static str])] {
    match dialect {
        Dialect::Postgres => &[
            ("ClientCertificate", &["sslcertificate"]),
            ("ClientCertificateKey", &["sslkey"]),
            ("Database", &["db"]),
            ("Host", &["server"]),
            ("IncludeErrorDetails", &["includeerrordetail"]),
            ("MaxPoolSize", &["maximumpoolsize"]),
            ("MinPoolSize", &["minimumpoolsize"]),
            ("Password", &["password", "psw", "pwd"]),
            ("UserName", &["uid", "user", "userid"]),
        ],
        Dialect::SqlServer => &[
            ("ApplicationName", &["app"]),
            ("ConnectTimeout", &["connectiontimeout", "timeout"]),
            ("CurrentLanguage", &["language"]),
            (
                "DataSource",
                &["addr", "address", "networkaddress", "server"],
            ),
            ("InitialCatalog", &["database"]),
            ("LoadBalanceTimeout", &["connectionlifetime"]),
            ("Password", &["password", "pwd"]),
            ("UserName", &["uid", "user", "userid"]),
            ("WindowsAuth", &["integratedsecurity", "trusted_connection"]),
            ("WorkstationID", &["wsid"]),
        ],
    }
}

const BOOLEANS: [&str; 5] = [
    "Encrypt",
    "MultiSubnetFailover",
    "Pooling",
    "TrustServerCertificate",
    "WindowsAuth",
];

/// Keywords that ask for what the drivers cannot do.
const UNSUPPORTED: [&str; 9] = [
    "AttachDBFilename",
    "ColumnEncryptionSetting",
    "HostNameInCertificate",
    "LoadBalanceHosts",
    "NetworkLibrary",
    "RequireAuth",
    "ServerCertificate",
    "ServerSPN",
    "SslPassword",
];

/// The keywords in their order, so that the last of two holds. No error quotes the text.
pub(super) fn parse(text: &str, dialect: Dialect) -> Result<Vec<Keyword>, String> {
    if text.split('=').next().is_some_and(|it| it.contains("://")) {
        return Err("must be keyword=value pairs; give a postgres:// address as Url".into());
    }
    let (mut keywords, mut rest, mut may_be_secret) = (Vec::new(), text, false);
    loop {
        rest = rest.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
        if rest.is_empty() {
            return Ok(keywords);
        }
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == ' ' || c == '_';
        let pair = rest.split_once('=');
        let (written, after) = pair
            .map(|(written, after)| (written.trim_end(), after.trim_start()))
            .filter(|(written, _)| !written.is_empty() && written.chars().all(is_word))
            .ok_or("must be keyword=value pairs with ; between them, and quotes around a value that holds ;")?;
        let (value, later) = read_value(after)?;
        let key = key_of(written, dialect);
        let is_open = !after.starts_with(['"', '\'']);
        let is_open_password = is_open && key == "Password";
        // Messages quote the names of logins, databases and hosts.
        if is_open && !is_open_password && holds_password(&value) {
            return Err("lacks the ; before its password".into());
        }
        if let Some(value) = respell(&key, value)? {
            keywords.push(Keyword {
                written: written.to_owned(),
                key,
                value,
                may_be_secret,
            });
        }
        (rest, may_be_secret) = (later, is_open_password);
    }
}

/// The value at the start of `text`, and what follows it.
fn read_value(text: &str) -> Result<(String, &str), &'static str> {
    let Some(quote) = text.chars().next().filter(|c| ['"', '\''].contains(c)) else {
        let (value, rest) = text.split_once(';').unwrap_or((text, ""));
        return Ok((value.trim_end().to_owned(), rest));
    };
    let (mut value, mut rest) = (String::new(), &text[1..]);
    loop {
        let (part, after) = rest
            .split_once(quote)
            .ok_or("has a quote that is not closed")?;
        value += part;
        match after.strip_prefix(quote) {
            Some(after) => rest = after,
            None if after.trim_start().chars().next().is_none_or(|c| c == ';') => {
                return Ok((value, after));
            }
            None => return Err("has text after a closing quote; write a quote in a value twice"),
        }
        value.push(quote);
    }
}

fn holds_password(value: &str) -> bool {
    let value = value.to_lowercase().replace(char::is_whitespace, "");
    ["password=", "psw=", "pwd="]
        .iter()
        .any(|it| value.contains(it))
}

fn key_of(written: &str, dialect: Dialect) -> String {
    let joined = written.replace(' ', "");
    let lower = joined.to_lowercase();
    let synonym = synonyms(dialect).iter().find(|it| it.1.contains(&&*lower));
    synonym.map_or(joined, |(key, _)| (*key).to_owned())
}

/// The value as its key takes it, or `None` if it sets nothing.
fn respell(key: &str, value: String) -> Result<Option<String>, String> {
    let is = |name: &&str| key.eq_ignore_ascii_case(name);
    if let Some(name) = UNSUPPORTED.into_iter().find(is) {
        return Err(format!("the keyword {name} is not supported"));
    }
    let word = value.replace(' ', "").to_lowercase();
    Ok(Some(match &*word {
        "" | "sqlpassword" if is(&"Authentication") => return Ok(None),
        _ if is(&"Authentication") => {
            return Err(
                "the keyword Authentication is supported only as Sql Password; for \
                        Microsoft Entra ID, remove it and use access_token_callback"
                    .into(),
            );
        }
        "strict" if is(&"Encrypt") => return Err("Encrypt=Strict is not supported".into()),
        "yes" | "mandatory" | "sspi" if BOOLEANS.iter().any(is) => "true".to_owned(),
        "no" | "optional" if BOOLEANS.iter().any(is) => "false".to_owned(),
        _ => value,
    }))
}
