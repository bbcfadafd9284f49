//! A refusal points at the field or the attribute that is at fault.

use serde_json::{Value, json};

use crate::app::App;
use crate::state::{With, described, field, list, state, text};

const LIB: &str = r##"// struct State { name: String }
mod old {
    pub struct State { name: String }
}
pub mod shop;
"##;

const SHOP: &str = r##"const BRACE: char = '{';
const TEXT: &str = r#"struct State {"#;

/// The `name`, { and so on.
#[argentsea(table = "ws.t", check = "rank = 'high'",
    index(name), unique(rank, ignore_case),
    index( name,nothing ))]
pub struct State {
    #[argentsea(key = "id")]
    pub id: Key<'static>,
    #[argentsea(len = 20, was = "rank")]
    pub(crate) name: String,
    #[argentsea(
        default = "many")]
    rank: u8,
    #[argentsea(children)]
    pub r#lines: Vec<parts::Line>,
}

mod parts {
    pub struct Line {
        name: String,
    }
}
"##;

fn shop(change: impl FnOnce(&mut Value)) -> Value {
    let line = json!({ "module": "app::shop::parts", "ident": "Line" });
    let fields = [
        text("name"),
        field("rank", "U8"),
        list("lines", [text("name")]).with(line),
    ];
    let mut state = state("ws.t", fields).with(json!({ "module": "app::shop" }));
    change(&mut state);
    state
}

#[test]
fn a_refusal_has_its_file_and_line() {
    let app = App::new();
    app.put("src/lib.rs", LIB);
    app.put("src/shop.rs", SHOP);
    app.generate(&described(&shop(|_| {})), "").unwrap();
    let set = |pointer: &str, members: Value| {
        shop(|state| {
            let part = state.pointer_mut(pointer).unwrap();
            *part = part.take().with(members);
        })
    };
    let family = |family| json!({ "value": { "family": family, "size": "Any" } });
    for (state, line) in [
        (set("/fields/1", family("Date")), 12),
        (set("/fields/1", json!({ "was": "rank" })), 15),
        (set("/fields/2", json!({ "default": "many" })), 14),
        (set("/fields/3", json!({ "default": "[]" })), 17),
        (set("/fields/3/fields/0", family("Date")), 22),
        (
            set(
                "/fields/3/fields/0",
                json!({ "value": { "size": { "Len": 5 } } }),
            ),
            22,
        ),
        (set("/fields/0", family("I64")), 10),
        (set("", json!({ "indexes": [["name", "nothing"]] })), 7),
        (set("", json!({ "checks": ["rank = 'high'"] })), 5),
        (
            set(
                "",
                json!({ "indexes": [["rank"]], "index_options": [{ "unique": true, "ignore_case": true }] }),
            ),
            6,
        ),
        (set("", json!({ "state_name": "other" })), 8),
    ] {
        let refusal = app.generate(&described(&state), "").unwrap_err();
        assert!(
            refusal.contains(&format!("src/shop.rs:{line}\n")),
            "{line}: {refusal}"
        );
    }
}
