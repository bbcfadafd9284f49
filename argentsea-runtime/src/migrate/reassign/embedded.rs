//! Finds the old shard's keys in a value whose type is not known.
//!
//! A key's external form has a checksum, and a job's handle a long id, so a value or a JSON string
//! that is just one of these is certain. The text and binary forms have nothing of the kind, and a key
//! among other words may be a record of what once was. Those are in doubt.

use serde::de::IgnoredAny;

use super::keys::Change;
use crate::base::key::{ShardKey, StoredForm, reshard_bytes};

const MAX_LEN: usize = ShardKey::<u8>::MAX_LEN;

/// A value that the caller must be asked about.
#[derive(Debug, PartialEq)]
pub(super) struct InDoubt;

/// The value with the old shard's keys changed, if it has any. With `is_keys`, none is in doubt.
pub(super) fn rewrite(
    value: &[u8],
    change: Change,
    is_keys: bool,
) -> Result<Option<Vec<u8>>, InDoubt> {
    if let Some(new) = reshard_bytes(value, |stored| change.shard(stored)) {
        return is_keys.then_some(Some(new)).ok_or(InDoubt);
    }
    let is_json = serde_json::from_slice::<IgnoredAny>(value).is_ok();
    let (mut out, mut copied, mut at) = (Vec::new(), 0, 0);
    while at < value.len() {
        let (before, rest) = value.split_at(at);
        let Some((len, new, is_certain)) = starts_word(before)
            .then(|| key_at(before, rest, change))
            .flatten()
        else {
            at += 1;
            continue;
        };
        let is_string =
            before.ends_with(b"\"") && !before.ends_with(b"\\\"") && rest[len..].starts_with(b"\"");
        let is_whole = len == value.len() || (is_json && is_string);
        // A binary format may state the length of what is in it.
        let fits = new.len() == len || str::from_utf8(value).is_ok();
        if !(fits && (is_keys || (is_certain && is_whole))) {
            return Err(InDoubt);
        }
        out.extend(value[copied..at].iter().chain(new.as_bytes()));
        at += len;
        copied = at;
    }
    Ok((copied > 0).then(|| [&out, &value[copied..]].concat()))
}

fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

/// The length of the key that `rest` starts with, what it becomes, and whether its form is certain.
fn key_at(before: &[u8], rest: &[u8], change: Change) -> Option<(usize, String, bool)> {
    let run = |is_in_it: fn(usize, u8) -> bool| {
        let bytes = rest.iter().take(MAX_LEN).enumerate();
        let len = bytes.take_while(|&(at, &byte)| is_in_it(at, byte)).count();
        str::from_utf8(&rest[..len]).unwrap_or_default()
    };
    // Only the checksum can have a hyphen.
    let word =
        run(|at, it| it.is_ascii_alphanumeric() || b"_~".contains(&it) || (it == b'-' && at < 2));
    let ends = word.rmatch_indices(['_', '~']).map(|(end, _)| end);
    let key = [word.len()].into_iter().chain(ends).find_map(|len| {
        let external = StoredForm::External.reshard(&word[..len], |stored| change.shard(stored));
        let new = external.map(|new| (len, new, true));
        new.or_else(|| Some((len, change.key(&word[..len])?, false)))
    });
    key.or_else(|| {
        let word = run(|_, it| it.is_ascii_alphanumeric() || b"/-".contains(&it));
        let (last_slash, _) = word.match_indices('/').nth(1)?;
        let handle = word
            .get(..last_slash + 33)
            .filter(|_| !before.ends_with(b"-"))?;
        Some((handle.len(), change.job_handle(handle)?, true))
    })
}

/// Patterns for `LIKE`, of which a value with a key or a job of this shard fits at least one.
pub(super) fn patterns(shard: i16) -> Vec<String> {
    // The header takes two to four bytes, and the shard's two follow. Three bytes are four characters.
    let forms = |text: Result<String, _>, external: Result<String, _>, header: usize| {
        let (text, external): (String, String) = (text.ok()?, external.ok()?);
        let fixed = [0, header, header + 1].map(|byte| byte + byte / 3);
        Some([&text, external.get(2..)?].map(|key| {
            let letters = key.chars().take(fixed[2] + 1).enumerate();
            let letters = letters.map(|(at, it)| if fixed.contains(&at) { it } else { '_' });
            format!("%{}%", String::from_iter(letters))
        }))
    };
    let (one, two, three) = (
        ShardKey::new(shard, 0_u8),
        ShardKey::new(shard, (0_u8, 0_u8)),
        ShardKey::new(shard, (0_u8, 0_u8, 0_u8)),
    );
    let keys = [
        forms(one.to_text(), one.to_external(), 2),
        forms(two.to_text(), two.to_external(), 3),
        forms(three.to_text(), three.to_external(), 4),
    ];
    let id = "_".repeat(32);
    let handles = [
        format!("%{shard}/job/{id}%"),
        format!("%{shard}/%-{id}/{id}%"),
    ];
    keys.into_iter()
        .flatten()
        .flatten()
        .chain(handles)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHANGE: Change = Change {
        from: Some(1),
        to: 300,
        keeps_plain_keys: false,
    };

    fn values(shard: i16) -> [Vec<String>; 2] {
        let key = ShardKey::new(shard, (7_i64, "é".to_owned()));
        let (external, text) = (key.to_external().unwrap(), key.to_text().unwrap());
        let job = format!("{shard}/1700000000-{0}/{0}", "ab".repeat(16));
        let certain = vec![
            external.clone(),
            job.clone(),
            format!("{shard}/job/{}", "ab".repeat(16)),
            format!(r#"{{"{external}": ["{job}", "1C12", "{external}"]}}"#),
        ];
        let doubtful = vec![
            format!("cart/{text}"),
            format!("order_{text}_old"),
            format!("https://example.com/orders/{external}?page=2"),
            format!(r#"["see\n{external}"]"#),
            format!("she wrote \"{external}\""),
            format!("job {job}."),
            text,
        ];
        [certain, doubtful]
    }

    #[test]
    fn only_what_is_certain_changes_unasked() {
        let ([certain, doubtful], [new_certain, new_doubtful]) = (values(1), values(300));
        for (old, new) in certain.iter().zip(new_certain) {
            assert_eq!(rewrite(old.as_bytes(), CHANGE, false), Ok(Some(new.into())));
        }
        for (old, new) in doubtful.iter().zip(new_doubtful) {
            assert_eq!(
                rewrite(old.as_bytes(), CHANGE, false),
                Err(InDoubt),
                "{old}"
            );
            assert_eq!(rewrite(old.as_bytes(), CHANGE, true), Ok(Some(new.into())));
        }
        for other in values(2).concat().into_iter().chain(values(-1).concat()) {
            assert_eq!(rewrite(other.as_bytes(), CHANGE, true), Ok(None), "{other}");
        }
    }

    #[test]
    fn every_key_fits_a_pattern() {
        for shard in [0, 1, 62, 300, -1, i16::MIN] {
            let (short, long) = (
                ShardKey::new(shard, -5_i64),
                ShardKey::new(shard, (1, 2, 3, 'x')),
            );
            let keys = [
                short.to_text(),
                short.to_external(),
                long.to_text(),
                long.to_external(),
            ];
            for value in keys
                .into_iter()
                .flatten()
                .chain(values(shard)[1][..3].to_vec())
            {
                let fits = |pattern: &String| {
                    let pattern = pattern.trim_matches('%').as_bytes();
                    let mut places = value.as_bytes().windows(pattern.len());
                    places.any(|it| it.iter().zip(pattern).all(|(a, b)| a == b || *b == b'_'))
                };
                assert!(patterns(shard).iter().any(fits), "{value}");
            }
        }
    }
}
