//! A crate and its PostgreSQL database, through one change after another.

use argentsea_catalog::Dialect;
use serde_json::Value;

use crate::app::{App, script};
use crate::servers::{OnPostgres, Server};
use crate::state::described;

/// The next script, which must leave a crate that builds and needs no other.
pub fn next(app: &App, state: &Value, flags: &str, dialect: Dialect) -> String {
    let plan = app.generate(&described(state), flags).unwrap();
    app.build().unwrap();
    assert_eq!(app.generate(&described(state), "").unwrap().scripts, []);
    script(&plan, dialect).unwrap().to_owned()
}

pub struct Running(pub App, pub OnPostgres);

impl Running {
    pub fn new(state: &Value) -> Self {
        let this = Self(App::new(), OnPostgres::new());
        this.deploy(state, "");
        this
    }

    pub fn deploy(&self, state: &Value, flags: &str) {
        let script = next(&self.0, state, flags, Dialect::Postgres);
        self.1.run(&script).unwrap();
    }
}
