//! What may be repeated of a server's message, which can quote a parameter or a stored value. The
//! choice rests on its number, since the wording depends on the session's language.

use std::borrow::Cow;

/// Numbers from here on are raised by routines.
const FIRST_OF_USERS: u32 = 50000;

/// Messages that hold nothing but the names of objects and types.
const WITHOUT_VALUES: &[u32] = &[
    137, 201, 206, 207, 208, 209, 213, 217, 229, 230, 235, 241, 242, 257, 262, 266, 271, 272, 273,
    295, 296, 297, 300, 313, 334, 402, 468, 511, 512, 515, 517, 529, 530, 535, 537, 544, 545, 547,
    550, 701, 916, 1088, 1101, 1105, 1204, 1206, 1222, 1934, 1946, 2714, 2715, 2812, 3609, 3616,
    3621, 3902, 3903, 3906, 3930, 3952, 3960, 3961, 3998, 4104, 4121, 4815, 4816, 8003, 8101, 8102,
    8114, 8115, 8134, 8144, 8145, 8152, 8169, 8178, 8645, 8672, 9002, 33504, 40544,
];

/// For an error in a call. Only what is known to hold no value passes.
pub(super) fn in_request(number: u32, message: &str) -> Cow<'_, str> {
    if number >= FIRST_OF_USERS || WITHOUT_VALUES.contains(&number) {
        return message.into();
    }
    let unknown = "the server reported an error (text withheld, as it may quote a value; \
                   sys.messages has it by number)";
    replacement(number, message).map_or(unknown.into(), Cow::Owned)
}

/// For an error in a script, which can meet any of thousands. Only stored data is withheld.
pub(super) fn in_script(number: u32, message: &str) -> Cow<'_, str> {
    replacement(number, message).map_or(message.into(), Cow::Owned)
}

/// For the messages that are known to quote data.
fn replacement(number: u32, message: &str) -> Option<String> {
    // These name the constraint or the column first, and end by quoting the value.
    let before = |marks: [char; 2]| message.find(marks).map(|end| message[..end].trim_end());
    let what = match number {
        // Babelfish names the index, and no value.
        2627 if message.starts_with("duplicate key value violates") => return Some(message.into()),
        1505 | 2601 | 2627 => before(['(', '（']).unwrap_or("a key is not unique"),
        2628 => before([':', '：']).unwrap_or("a value is too long for its column"),
        220 | 232 | 244 | 245 | 248 => "a value does not convert to a type, or overflows it",
        6522 => "a CLR routine or type refused a value",
        6900..=6999 | 9400..=9499 => "a value is not valid XML, or does not fit its schema",
        7630 => "a full-text search condition has a syntax error",
        9820 => "a time zone is not known",
        13606..=13609 => "a JSON value or path is malformed, or a property is missing",
        _ => return None,
    };
    Some(format!("{what} (values withheld)"))
}
