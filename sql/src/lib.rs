//! The SQL scripts that ArgentSea ships. Each can be run again, and runs as one command.

/// The script for the common database on PostgreSQL.
pub const POSTGRES_COMMON: &str = include_str!("../common.psql");

/// The script for each tenant's database on PostgreSQL.
pub const POSTGRES_TENANT: &str = include_str!("../tenant.psql");

/// The script for the common database on SQL Server. Lines that say `GO` separate its batches.
pub const SQLSERVER_COMMON: &str = include_str!("../common.sql");

/// The script for each tenant's database on SQL Server. Lines that say `GO` separate its batches.
pub const SQLSERVER_TENANT: &str = include_str!("../tenant.sql");
