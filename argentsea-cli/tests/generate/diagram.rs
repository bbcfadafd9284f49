//! `argentsea diagram`.

use crate::app::{App, assert_refused};
use crate::state::{described, list, state, text};

#[test]
fn generated_and_hand_written_tables_are_drawn_with_their_keys() {
    let app = App::new();
    let order = state("ws.t", [list("lines", [text("sku")])]);
    app.generate(&described(&order), "").unwrap();
    app.put(
        "sql/postgres/tenant/002_own.sql",
        "CREATE TABLE ws.gone (id int PRIMARY KEY);
         CREATE TABLE ws.note (id int PRIMARY KEY REFERENCES ws.t, old int REFERENCES ws.gone,
             email varchar(9) NOT NULL, sum numeric(9, 2) NOT NULL, at timestamptz(3) NOT NULL, UNIQUE (sum, at),
             CONSTRAINT wrong FOREIGN KEY (sum) REFERENCES ws.t, parent int);
         CREATE UNIQUE INDEX ON ws.note (lower(email));
         CREATE UNIQUE INDEX ON ws.note (parent) WHERE sum > 0;
         ALTER TABLE ws.note DROP CONSTRAINT wrong, ADD FOREIGN KEY (parent) REFERENCES ws.note;
         ALTER TABLE ws.note RENAME parent TO reply_to;
         DROP TABLE ws.gone CASCADE;
         CREATE VIEW ws.v AS SELECT 1;",
    );
    app.put(
        "sql/postgres/common/001_odd.sql",
        r#"CREATE TABLE "direction LR %""" (pk double precision[] NOT NULL, "1 ~größe~" text NOT NULL, "uk-ö" int NOT NULL);
           CREATE TABLE "direction LR <>" ();"#,
    );
    app.put(
        "sql/sqlserver/tenant/002_own.sql",
        "CREATE TABLE ws.Note (Id int NOT NULL, T int NULL CONSTRAINT FK_Old FOREIGN KEY REFERENCES ws.t (id), U int NOT NULL);
         CREATE UNIQUE INDEX UX ON ws.Note (T) WHERE T IS NOT NULL;
         ALTER TABLE ws.Note WITH CHECK ADD CONSTRAINT FK_A FOREIGN KEY (U) REFERENCES ws.t (id);
         EXEC sp_rename N'ws.FK_A', N'FK_B', N'OBJECT';
         ALTER TABLE ws.Note DROP CONSTRAINT FK_B;",
    );
    let tenant = r#"erDiagram
    "ws.note" {
        integer id PK, FK
        integer old "nullable"
        varchar(9) email UK
        numeric(9-2) sum UK "unique (sum, at)"
        timestamptz(3) at UK "unique (sum, at)"
        integer reply_to FK "nullable"
    }
    "ws.t" {
        integer id PK
        uuid etag "nullable"
    }
    "ws.t_lines" {
        integer id PK, FK
        integer ordinal PK
        varchar(20) sku
    }
    "ws.t" ||--o| "ws.note" : "id"
    "ws.note" |o..o{ "ws.note" : "reply_to"
    "ws.t" ||--o{ "ws.t_lines" : "id"
"#;
    assert_eq!(app.argentsea("diagram").unwrap(), tenant);
    let common = r#"erDiagram
    "public.direction_LR __" {
        double_precision[] _pk "pk"
        text _1__größe_ "1 _größe_"
        integer _uk-ö "uk-ö"
    }
    "public.direction_LR ___" {
    }
"#;
    assert_eq!(app.argentsea("diagram --common").unwrap(), common);
    let lines = r#"    "ws.t" |o..o| "ws.Note" : "T"
    "ws.t" ||--o{ "ws.tlines" : "id"
"#;
    let drawn = app.argentsea("diagram --dialect sqlserver").unwrap();
    assert!(drawn.ends_with(&format!("}}\n{lines}")), "{drawn}");
    assert_refused(
        app.argentsea("diagram --dialect sqlserver --common"),
        "no table",
    );
}

#[test]
fn the_shops_readme_shows_its_tables() {
    let shop = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/shop");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_argentsea"));
    let diagram = command.arg("diagram").current_dir(shop).output().unwrap();
    let diagram = format!(
        "```mermaid\n{}```",
        String::from_utf8(diagram.stdout).unwrap()
    );
    let readme = std::fs::read_to_string(format!("{shop}/README.md")).unwrap();
    assert!(readme.contains(&diagram), "{diagram}");
}
