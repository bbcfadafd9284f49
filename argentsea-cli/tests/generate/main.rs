//! `argentsea generate`: its scripts on real servers, its refusals, and the command on real crates.

mod app;
mod branches;
mod changes;
mod command;
mod constraints;
mod diagram;
mod documents;
mod fills;
mod lists;
mod locations;
mod narrowing;
mod numbers;
mod oracle;
mod property;
mod refusals;
mod renames;
mod running;
mod servers;
mod shape;
mod sqlserver;
mod state;
mod uses;
mod variants;
