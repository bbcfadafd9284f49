//! Times `cargo check` of a crate with 200 states of 30 fields, once its dependencies are built,
//! and for scale that of the same structs with serde's derives: `cargo bench -p ui-tests --profile dev`.

#[allow(dead_code)]
#[path = "../tests/crates/scratch.rs"]
mod scratch;

use std::time::Instant;

use scratch::Scratch;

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
    let (mut source, mut script, mut with_serde) = (String::new(), String::new(), String::new());
    for n in 0..200 {
        source += &format!(
            "#[derive(argentsea::GrainState)]
             #[argentsea(read = \"read_{n}\", write = \"write_{n}\", clear = \"clear_{n}\")]
             pub struct State{n} {{ #[argentsea(key)] pub id: i64, {fields} }}\n"
        );
        with_serde += &format!(
            "#[derive(serde::Serialize, serde::Deserialize)]
             pub struct State{n} {{ pub id: i64, {fields} }}\n"
        );
        script += &format!(
            "CREATE FUNCTION read_{n}(id bigint) RETURNS TABLE ({}) LANGUAGE plpgsql AS 'BEGIN END';
             CREATE PROCEDURE write_{n}(id bigint{columns}) LANGUAGE plpgsql AS 'BEGIN END';
             CREATE PROCEDURE clear_{n}(id bigint) LANGUAGE plpgsql AS 'BEGIN END';\n",
            &columns[2..]
        );
    }

    crate_named("dependencies").write("src/lib.rs", "").builds();

    let ours = crate_named("states");
    ours.write("sql/postgres/common/1.sql", &script);
    time_source(&ours, "ArgentSea", &source);
    ours.write("sql/postgres/common/2.sql", "CREATE TABLE added ();");
    time(&ours, "ArgentSea, a script added");
    time(&ours, "ArgentSea, nothing changed");

    time_source(&crate_named("serde"), "serde", &with_serde);
}

fn crate_named(name: &str) -> Scratch {
    // A new name has no incremental cache.
    let name = format!("{name}_{}", std::process::id());
    let serde = "[dependencies.serde]\nversion = '1'\nfeatures = ['derive']\n";
    let manifest = format!("{}{serde}[workspace]\n", scratch::manifest(&name, &[]));
    let krate = Scratch::new(&name);
    krate.write("Cargo.toml", &manifest);
    krate.write("sql/postgres/common/1.sql", "");
    krate
}

fn time_source(krate: &Scratch, derives: &str, source: &str) {
    krate.write("src/lib.rs", source);
    time(krate, &format!("{derives}, cold"));
    krate.write("src/lib.rs", &format!("{source}pub fn added() {{}}"));
    time(krate, &format!("{derives}, a function added"));
}

fn time(krate: &Scratch, what: &str) {
    let start = Instant::now();
    krate.builds();
    println!("{what}: {:.1?}", start.elapsed());
}
