//! Rewrites the entries of a journal without knowing the types of its states.

use std::collections::HashSet;

use serde_json::Value;

use super::keys::Change;
use crate::base::error::Error;
use crate::migrate::errors::refusal;
use crate::migrate::recode::Recoder;

/// A binary entry's version, length and stream.
const FRAME_HEADER: usize = 9;

/// Whole entries, with each string that names the old shard changed. It is `None` if they are
/// damaged, or were not written by a `Journal`.
pub(super) fn rewrite(
    format: &str,
    entries: &[u8],
    change: Change,
    codecs: &[Recoder],
) -> Result<Option<Vec<u8>>, Error> {
    let is_framed = || !entries.is_empty() && frames(entries, |_| Some(Vec::new())).is_some();
    match (format, codecs.iter().rfind(|codec| codec.name == format)) {
        ("json-lines", _) => Ok(json(entries, change)),
        ("binary", _) => Ok(frames(entries, |command| message_pack(command, change))),
        _ if change.from.is_none() => Ok(None),
        (_, Some(codec)) => {
            let new = frames(entries, |stored| recoded(stored, change, codec));
            let failed = || {
                refusal(format_args!(
                    "the codec {format:?} failed on a journal's entry"
                ))
            };
            new.map(Some).ok_or_else(failed)
        }
        (_, None) if is_framed() => Err(refusal(format_args!(
            "a journal is stored by the codec {format:?}, and may hold the other tenant's keys; \
             reassign from code, and give the codec to `Migrator::journal_codec`"
        ))),
        (_, None) => Ok(None),
    }
}

fn recoded(stored: &[u8], change: Change, codec: &Recoder) -> Option<Vec<u8>> {
    let old = (codec.decode)(stored).ok()?;
    let new = match codec.is_json {
        true => json(&old, change)?,
        false => message_pack(&old, change)?,
    };
    match new == old {
        true => Some(stored.to_vec()),
        false => (codec.encode)(&new).ok(),
    }
}

fn json(mut rest: &[u8], change: Change) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(rest.len());
    while let Some(open) = rest.iter().position(|&byte| byte == b'"') {
        let (before, string) = rest.split_at(open + 1);
        let mut is_escaped = false;
        let close = string.iter().position(|&byte| {
            let closes = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            closes
        })?;
        out.extend(before);
        let text = &string[..close];
        out.extend(changed(text, change).as_deref().unwrap_or(text));
        out.push(b'"');
        rest = &string[close + 1..];
    }
    out.extend(rest);
    Some(out)
}

/// Binary entries, each with its command rewritten.
fn frames(mut rest: &[u8], rewrite: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(rest.len());
    while !rest.is_empty() {
        let (&[1, a, b, c, d, ref stream @ ..], after) =
            rest.split_first_chunk::<FRAME_HEADER>()?
        else {
            return None;
        };
        let length = (u32::from_le_bytes([a, b, c, d]) as usize).checked_sub(stream.len())?;
        let (command, after) = after.split_at_checked(length)?;
        let command = rewrite(command)?;
        out.push(1);
        out.extend(
            u32::try_from(stream.len() + command.len())
                .ok()?
                .to_le_bytes(),
        );
        out.extend(stream.iter().chain(&command));
        rest = after;
    }
    Some(out)
}

/// An array or a map counts its items and not their bytes, so one pass over the markers will do.
fn message_pack(mut rest: &[u8], change: Change) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(rest.len());
    while let Some(&marker) = rest.first() {
        // How many bytes state a length, and how many follow besides that length.
        let (stated, fixed) = match marker {
            0xa0..=0xbf => (0, usize::from(marker & 0x1f)),
            0xc4..=0xc6 => (1 << (marker - 0xc4), 0),
            0xc7..=0xc9 => (1 << (marker - 0xc7), 1),
            0xca | 0xcb => (0, 4 << (marker - 0xca)),
            0xcc..=0xd3 => (0, 1 << (marker & 3)),
            0xd4..=0xd8 => (0, 1 + (1 << (marker - 0xd4))),
            0xd9..=0xdb => (1 << (marker - 0xd9), 0),
            0xdc..=0xdf => (0, 2 << (marker & 1)),
            _ => (0, 0),
        };
        let (header, after) = rest.split_at_checked(1 + stated)?;
        let length = (header[1..].iter()).fold(0, |sum, &byte| sum << 8 | usize::from(byte));
        let (body, after) = after.split_at_checked(length.checked_add(fixed)?)?;
        let is_string = matches!(marker, 0xa0..=0xbf | 0xd9..=0xdb);
        match is_string.then(|| changed(body, change)).flatten() {
            Some(new) if new.len() == body.len() => out.extend(header.iter().chain(&new)),
            // Only a job's handle changes its length, which is between 32 and 255.
            Some(new) => out.extend([0xd9, u8::try_from(new.len()).ok()?].iter().chain(&new)),
            None => out.extend(header.iter().chain(body)),
        }
        rest = after;
    }
    Some(out)
}

fn changed(text: &[u8], change: Change) -> Option<Vec<u8>> {
    change.value(str::from_utf8(text).ok()?).map(Into::into)
}

/// A job shard's entries with each job's grain changed, and how many jobs were removed.
pub(super) fn rewrite_jobs(entries: &[u8], change: Change) -> Option<(Vec<u8>, usize)> {
    let (mut out, mut removed) = (Vec::with_capacity(entries.len()), HashSet::new());
    for line in entries.split_inclusive(|&byte| byte == b'\n') {
        // `[stream, ["set", id, job]]`
        let mut entry: Value = serde_json::from_slice(line).ok()?;
        let (id, job) = (entry[1][1].to_string(), &entry[1][2]);
        let (grain, is_plain) = (job["grain"].as_str(), job["has_plain_key"] == true);
        if grain.is_some_and(|grain| change.removes(grain, is_plain)) {
            removed.insert(id);
        } else if removed.remove(&id) {
            // The entry that ends a job goes with the job.
        } else if let Some(new) = grain.filter(|_| !is_plain).and_then(|it| change.grain(it)) {
            *entry.pointer_mut("/1/2/grain")? = new.into();
            out.extend(json(format!("{entry}\n").as_bytes(), change)?);
        } else {
            out.extend(json(line, change)?);
        }
    }
    Some((out, removed.len()))
}
