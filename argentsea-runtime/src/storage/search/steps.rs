//! Cuts "everything after this position" into stretches of an index, each of which a server can seek.
//!
//! A step has a letter for each column of the index, which says how that is tested against the
//! position's value: `=`, `<`, `>`, `N` for NULL, `V` for any other value, or `*` for no test.

use argentsea_catalog::Scalar;

/// Where a page starts.
pub struct Start {
    /// The values of the leading columns.
    pub values: Vec<Scalar>,
    /// Whether the rows with all those values are on the page.
    pub is_included: bool,
}

/// The steps in order. The first `fixed` columns keep their values, and NULL is the least of all.
pub fn steps(start: &Start, fixed: usize, is_nullable: &[bool], is_descending: bool) -> String {
    let same = |value: &Scalar| if *value == Scalar::Null { 'N' } else { '=' };
    let mut steps = String::new();
    let mut step = |length: usize, test: Option<char>| {
        let tests = start.values[..length].iter().map(same).chain(test);
        steps.extend(tests.chain(std::iter::repeat('*')).take(is_nullable.len()));
    };
    if start.is_included {
        step(start.values.len(), None);
    }
    let columns = start.values.iter().zip(is_nullable).enumerate();
    for (position, (value, is_nullable)) in columns.skip(fixed).rev() {
        let tests = match (*value == Scalar::Null, is_descending) {
            (true, false) => "V",
            (true, true) => "",
            (false, false) => ">",
            (false, true) if *is_nullable => "<N",
            (false, true) => "<",
        };
        tests.chars().for_each(|test| step(position, Some(test)));
    }
    steps
}
