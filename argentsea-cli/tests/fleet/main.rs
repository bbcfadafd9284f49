//! `argentsea migrate` and `argentsea verify`, run as a user would against real servers.

mod app;
mod attribution;
mod azure;
mod backups;
mod backups_live;
mod canary;
mod dry_run;
mod dump;
mod hosts;
mod identity;
mod indexes;
mod layouts;
mod ledger;
mod logins;
mod moving;
mod registry;
mod rights;
mod scale;
mod scripts;
mod sqlserver;
mod url;
mod verify;
mod waiting;
mod workspace;
