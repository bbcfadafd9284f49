use std::fmt;

/// A family of database servers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "format", derive(serde::Serialize, serde::Deserialize))]
pub enum Dialect {
    /// PostgreSQL.
    Postgres,
    /// Microsoft SQL Server and Azure SQL.
    SqlServer,
}

impl Dialect {
    /// Both dialects, in the order of their discriminants.
    pub const ALL: [Self; 2] = [Self::Postgres, Self::SqlServer];

    /// The word for the dialect in folders, attributes, features and flags.
    pub const fn keyword(self) -> &'static str {
        match self {
            Self::Postgres => "postgres",
            Self::SqlServer => "sqlserver",
        }
    }

    /// The product's name, for messages.
    pub const fn product(self) -> &'static str {
        match self {
            Self::Postgres => "PostgreSQL",
            Self::SqlServer => "SQL Server",
        }
    }

    /// Quotes an identifier so that the server reads it exactly as given.
    pub fn quote(self, identifier: &str) -> String {
        match self {
            Self::Postgres => format!("\"{}\"", identifier.replace('"', "\"\"")),
            Self::SqlServer => format!("[{}]", identifier.replace(']', "]]")),
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.product())
    }
}

/// Which databases a script is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "format", derive(serde::Serialize, serde::Deserialize))]
pub enum Scope {
    /// The one database that all tenants share.
    Common,
    /// Each tenant's own database.
    Tenant,
}

impl Scope {
    /// Both scopes.
    pub const ALL: [Self; 2] = [Self::Common, Self::Tenant];

    /// The word for the scope in folders and attributes.
    pub const fn keyword(self) -> &'static str {
        match self {
            Self::Common => "common",
            Self::Tenant => "tenant",
        }
    }

    /// The scope that this one is not.
    pub const fn other(self) -> Self {
        match self {
            Self::Common => Self::Tenant,
            Self::Tenant => Self::Common,
        }
    }
}
