//! Each file in `mistakes/` makes one mistake, and the file beside it is what the compiler says.
//! After a change of wording, `TRYBUILD=overwrite` writes those again.

use std::fs;

#[test]
fn each_mistake_gets_its_message() {
    trybuild::TestCases::new().compile_fail("tests/mistakes/*.rs");
}

#[test]
fn each_mistake_is_one_error_with_an_underline() {
    let paths = fs::read_dir("tests/mistakes")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let outputs: Vec<_> = paths
        .filter(|path| path.extension().unwrap() == "stderr")
        .collect();
    assert!(outputs.len() >= 30);
    for path in outputs {
        let output = fs::read_to_string(&path).unwrap();
        let diagnostics = output
            .lines()
            .filter(|line| line.starts_with("error") || line.starts_with("warning"));
        assert!(
            diagnostics.count() == 1 && output.contains('^'),
            "{}:\n{output}",
            path.display()
        );
    }
}
