//! Times `cargo check` of a crate with 200 states of 30 fields, once its dependencies are built,
//! and for scale that of the same structs with other derives: `cargo bench -p ui-tests --profile dev`.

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
    let (mut source, mut script, mut plain) = (String::new(), String::new(), String::new());
    // Structs that were all alike would let rustc reuse its work.
    let mut random = fastrand::Rng::with_seed(1);
    for n in 0..200 {
        let (mut fields, mut columns) = (String::new(), String::new());
        for field in 1..30 {
            let (rust, sql) = TYPES[random.usize(..TYPES.len())];
            fields += &format!("pub field_{n}_{field}: {rust},\n");
            columns += &format!(", field_{n}_{field} {sql}");
        }
        source += &format!(
            "#[derive(argentsea::GrainState)]
             #[argentsea(read = \"read_{n}\", write = \"write_{n}\", clear = \"clear_{n}\")]
             pub struct State{n} {{ #[argentsea(key)] pub id: i64, {fields} }}\n"
        );
        plain += &format!("#[derive()] pub struct State{n} {{ pub id: i64, {fields} }}\n");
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

    for (name, derives) in [
        ("serde", "serde::Serialize, serde::Deserialize"),
        ("std", "Clone, Debug, Default, PartialEq"),
    ] {
        let source = plain.replace("derive()", &format!("derive({derives})"));
        time_source(&crate_named(name), name, &source);
    }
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
