//! Times `cargo check` of a crate with 200 states of 30 fields, once its dependencies are built:
//! `cargo bench -p ui-tests --profile dev`.

#[allow(dead_code)]
#[path = "../tests/crates/scratch.rs"]
mod scratch;

use std::time::Instant;

const TYPES: [(&str, &str); 5] = [
    ("i32", "integer"),
    ("String", "text"),
    ("Option<i64>", "bigint"),
    ("bool", "boolean"),
    ("Option<String>", "varchar(50)"),
];

fn main() {
    let types = || TYPES.iter().cycle().take(29).enumerate();
    let fields: String =
        (types().map(|(n, (rust, _))| format!("pub field_{n}: {rust},\n"))).collect();
    let columns: String = (types().map(|(n, (_, sql))| format!(", field_{n} {sql}"))).collect();
    let (mut source, mut script) = (String::new(), String::new());
    for n in 0..200 {
        source += &format!(
            "#[derive(argentsea::GrainState)]
             #[argentsea(read = \"read_{n}\", write = \"write_{n}\", clear = \"clear_{n}\")]
             pub struct State{n} {{ #[argentsea(key)] pub id: i64, {fields} }}\n"
        );
        script += &format!(
            "CREATE FUNCTION read_{n}(id bigint) RETURNS TABLE ({}) LANGUAGE plpgsql AS 'BEGIN END';
             CREATE PROCEDURE write_{n}(id bigint{columns}) LANGUAGE plpgsql AS 'BEGIN END';
             CREATE PROCEDURE clear_{n}(id bigint) LANGUAGE plpgsql AS 'BEGIN END';\n",
            &columns[2..]
        );
    }

    let dependencies = scratch::Scratch::new("dependencies");
    dependencies
        .write("src/lib.rs", "")
        .write("sql/postgres/common/1.sql", "")
        .builds();
    let krate = scratch::Scratch::new(&format!("states_{}", std::process::id()));
    let time = |what: &str, path: &str, text: &str| {
        krate.write(path, text);
        let start = Instant::now();
        krate.builds();
        println!("{what}: {:.1?}", start.elapsed());
    };
    krate.write("sql/postgres/common/1.sql", &script);
    time("cold", "src/lib.rs", &source);
    time(
        "a function added",
        "src/lib.rs",
        &format!("{source}pub fn added() {{}}"),
    );
    time(
        "a script added",
        "sql/postgres/common/2.sql",
        "CREATE TABLE added ();",
    );
    time("nothing changed", "notes.txt", "");
}
