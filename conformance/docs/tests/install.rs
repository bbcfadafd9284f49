//! Follows the README in a fresh crate outside the checkout. `./x install-check` runs it.
//!
//! In the README's section "Install", each `sh` block is run, and each other block is saved under
//! the path in its first line. So are those of the next section, whose error must then be rustc's.

#![cfg(unix)]

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use argentsea::testing::Postgres;
use tempfile::TempDir;

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const README: &str = include_str!("../../../README.md");

/// Runs before the README's commands. They stay as they are, but build unoptimized with the
/// checkout's versions, so that its compiled dependencies serve, and install in the scratch folder.
const PRELUDE: &str = r#"
# Cargo takes a git checkout for unchanged, and would link what an earlier build left of our crates.
# A wrapper's path is part of their hashes.
printf '#!/bin/sh\nexec "$@"\n' >"$SCRATCH/wrapper" && chmod +x "$SCRATCH/wrapper"
cargo() {
    case $1 in
        install) RUSTC_WORKSPACE_WRAPPER="$SCRATCH/wrapper" command cargo "$@" --debug --root "$SCRATCH" ;;
        new) command cargo "$@" && cp "$CHECKOUT/Cargo.lock" "$2" ;;
        add) command cargo "${@/#tokio/tokio@1}" ;;
        *) command cargo "$@" ;;
    esac
}
PATH="$SCRATCH/bin:$PATH"
"#;

/// Stands in for a registry: `--git URL NAME` becomes the unpacked package of that name.
const AS_PACKAGES: &str = r#"
eval "plain_$(declare -f cargo)"
cargo() {
    local arguments=()
    while (($#)); do
        if [[ $1 == --git ]]; then
            arguments+=(--path "$SCRATCH/packages/$3") && shift 3
        else
            arguments+=("$1") && shift
        fi
    done
    plain_cargo "${arguments[@]}"
}
"#;

/// The working tree as a repository, with changes that are not committed yet.
const REPOSITORY: &str = r#"
export GIT_DIR="$SCRATCH/source.git"
git init --quiet --bare
cd "$CHECKOUT"
git --work-tree=. add --all
git --work-tree=. -c user.name=check -c user.email=check@localhost commit --quiet --message check
"#;

const PACKAGES: &str = r#"
(cd "$CHECKOUT" && CARGO_BUILD_BUILD_DIR="$SCRATCH" cargo package --no-verify --allow-dirty --target-dir "$SCRATCH" \
    --package argentsea --package 'argentsea-*')
mkdir .cargo
echo '[patch.crates-io]' >.cargo/config.toml
for archive in package/*.crate; do
    name=$(basename "${archive%-*}")
    mkdir -p "packages/$name"
    tar -xzf "$archive" -C "packages/$name" --strip-components 1 --touch
    test -s "packages/$name/LICENSE" -a -s "packages/$name/README.md"
    # Its lock file has the checksums of siblings that no registry serves yet.
    cp "$CHECKOUT/Cargo.lock" "packages/$name"
    echo "$name.path = '$SCRATCH/packages/$name'" >>.cargo/config.toml
done
cd packages/argentsea-cli
cargo update --workspace
"#;

struct Block {
    language: &'static str,
    text: &'static str,
}

fn blocks(section: &'static str) -> impl Iterator<Item = Block> {
    section.split("```").skip(1).step_by(2).map(|block| {
        let (language, text) = block.split_once('\n').unwrap();
        Block { language, text }
    })
}

impl Block {
    /// The commands that do what it shows.
    fn commands(&self) -> String {
        if self.language == "sh" {
            return self.text.to_owned();
        }
        let path = self.text.split_whitespace().nth(1).unwrap();
        let text = self.text;
        format!(
            "mkdir -p \"$(dirname {path})\"\ncat >{path} <<'END OF BLOCK'\n{text}END OF BLOCK\n"
        )
    }
}

struct Newcomer {
    scratch: TempDir,
    server: Postgres,
}

impl Newcomer {
    fn new() -> Self {
        Self {
            scratch: TempDir::new().unwrap(),
            server: Postgres::start().unwrap(),
        }
    }

    /// Runs a script in the scratch folder, and gives all that it printed.
    fn run(&self, script: &str) -> String {
        let (scratch, start) = (self.scratch.path(), Instant::now());
        let mut bash = Command::new("bash");
        bash.arg("-euc").arg(format!("exec 2>&1\n{script}"));
        // What Cargo sets for this test would make other crates' build scripts run again.
        let own = ["ARGENTSEA_", "CARGO_MANIFEST_", "CARGO_PKG_", "OUT_DIR"];
        for (name, _) in env::vars_os() {
            if own
                .iter()
                .any(|own| name.to_string_lossy().starts_with(own))
            {
                bash.env_remove(name);
            }
        }
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        let output = bash
            .current_dir(scratch)
            .env("SCRATCH", scratch)
            .env("CHECKOUT", CHECKOUT)
            .env(
                "ARGENTSEA",
                format!("file://{}/source.git", scratch.display()),
            )
            // The programs go elsewhere, since other tests may be running the checkout's command.
            .env("CARGO_TARGET_DIR", scratch.join("target"))
            .env("CARGO_BUILD_BUILD_DIR", target)
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_TERM_COLOR", "never")
            .env("PgGlobalSettings__Host", self.server.host())
            .env("PgGlobalSettings__Port", self.server.port().to_string())
            .env("PgGlobalSettings__UserName", self.server.user())
            .env("PgGlobalSettings__Password", self.server.password())
            .env("PgGlobalSettings__Timeout", "30")
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        println!("{printed}({:.0?})", start.elapsed());
        assert!(output.status.success(), "this failed:\n{script}");
        printed
    }

    fn follow_the_readme(&self, source: &str) {
        let mut sections = README.split("\n## ");
        let install = sections.find(|it| it.starts_with("Install\n")).unwrap();
        let mismatch = Vec::from_iter(blocks(sections.next().unwrap()));
        let steps = String::from_iter(blocks(install).map(|block| block.commands()));
        let printed = self.run(&format!("{PRELUDE}{source}{steps}pwd >$SCRATCH/crate"));
        assert!(printed.ends_with("Ada has 1 visit(s)\n"));
        let rows = self
            .server
            .query("acme", "SELECT visitor_id, name, visits FROM ws.visitor");
        assert_eq!(
            rows.unwrap(),
            [["42", "Ada", "1"].map(|it| Some(it.to_owned()))]
        );

        let folder = fs::read_to_string(self.scratch.path().join("crate")).unwrap();
        let failure = |change: &str| {
            let folder = folder.trim_end();
            self.run(&format!("cd '{folder}'\n{change}\n! cargo build"))
        };
        let stale = failure("perl -pi -e 's/visits: i32/visits: i64/' src/main.rs");
        assert!(stale.contains("run `argentsea generate`"));

        let [script, state, error, ..] = &mismatch[..] else {
            panic!("the next section lacks a script, a struct and an error");
        };
        let printed = failure(&format!(
            "rm src/main.rs\n{}{}",
            script.commands(),
            state.commands()
        ));
        assert!(
            printed.contains(error.text.trim_end()),
            "the README shows another error"
        );
    }
}

#[test]
fn the_first_screen_quotes_the_shop() {
    let shop = concat!(
        include_str!("../../../examples/shop/src/model.rs"),
        include_str!("../../../examples/shop/src/orders.rs")
    );
    let mut source = shop.lines().map(str::trim);
    let quoted = blocks(README).next().unwrap().text.lines();
    let quoted = quoted.map(|line| line.split("//").next().unwrap().trim());
    for line in quoted.filter(|line| !line.is_empty()) {
        assert!(
            source.any(|it| it == line),
            "the shop has no `{line}` there"
        );
    }
}

#[test]
#[ignore = "it builds the product again; run ./x install-check"]
fn from_a_git_url() {
    let newcomer = Newcomer::new();
    newcomer.run(REPOSITORY);
    newcomer.follow_the_readme("");
}

#[test]
#[ignore = "it builds the product again; run ./x install-check"]
fn from_packages() {
    let newcomer = Newcomer::new();
    newcomer.run(PACKAGES);
    newcomer.follow_the_readme(AS_PACKAGES);
}
