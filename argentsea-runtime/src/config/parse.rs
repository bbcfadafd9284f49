//! The types of settings. All are read from text, as the environment has nothing else.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::time::Duration;

use super::resolved::{ChannelBinding, HostKind, Lengthening, TlsMode};

pub(super) trait Setting: Sized {
    /// The error says what is expected. It never repeats the text, which may be a misplaced secret.
    fn parse(text: &str) -> Result<Self, String>;
}

/// A setting within a URL or a connection string.
pub(super) struct Keyword {
    pub written: String,
    /// The key that it stands for.
    pub key: String,
    pub value: String,
    /// Whether `written` could be the end of a password that lacks its quotes.
    pub may_be_secret: bool,
}

impl Setting for String {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.to_owned())
    }
}

impl Setting for PathBuf {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.into())
    }
}

macro_rules! whole_numbers {
    ($($number:ty),+) => {$(
        impl Setting for $number {
            fn parse(text: &str) -> Result<Self, String> {
                (text.trim().parse())
                    .map_err(|_| format!("a whole number from {} to {}", Self::MIN, Self::MAX))
            }
        }
    )+};
}

whole_numbers!(i16, i32, u16, u32, NonZeroU16, NonZeroU32);

/// The option that `text` names, whatever its letter case, hyphens and underscores.
pub(super) fn choose<T: Copy>(text: &str, options: &[(&str, T)]) -> Result<T, String> {
    let word = text.trim().replace(['-', '_'], "");
    match options
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(&word))
    {
        Some(&(_, option)) => Ok(option),
        None => Err(Vec::from_iter(options.iter().map(|(name, _)| *name)).join(" or ")),
    }
}

impl Setting for bool {
    fn parse(text: &str) -> Result<Self, String> {
        choose(text, &[("true", true), ("false", false)])
    }
}

impl Setting for ChannelBinding {
    fn parse(text: &str) -> Result<Self, String> {
        let choices = [
            ("Disable", Self::Disable),
            ("Prefer", Self::Prefer),
            ("Require", Self::Require),
        ];
        choose_or_count(text, &choices)
    }
}

impl Setting for HostKind {
    fn parse(text: &str) -> Result<Self, String> {
        let kinds = [
            ("Any", Self::Any),
            ("Primary", Self::Primary),
            ("ReadWrite", Self::Primary),
            ("PreferPrimary", Self::PreferPrimary),
            ("Standby", Self::Standby),
            ("PreferStandby", Self::PreferStandby),
            ("ReadOnly", Self::ReadOnly),
        ];
        choose(text, &kinds)
    }
}

/// Read by name only: Npgsql's numbers have changed their meaning between its versions.
impl Setting for TlsMode {
    fn parse(text: &str) -> Result<Self, String> {
        let modes = [
            ("Disable", Self::Disable),
            ("Allow", Self::Allow),
            ("Prefer", Self::Prefer),
            ("Require", Self::Require),
            ("VerifyCA", Self::VerifyCa),
            ("VerifyFull", Self::VerifyFull),
        ];
        choose(text, &modes)
    }
}

/// As .NET reads an enum: by name, or by its position among `options`.
fn choose_or_count<T: Copy>(text: &str, options: &[(&str, T)]) -> Result<T, String> {
    let numbered = text
        .trim()
        .parse()
        .ok()
        .and_then(|position: usize| options.get(position));
    numbered.map_or_else(|| choose(text, options), |&(_, option)| Ok(option))
}

impl Setting for Lengthening {
    fn parse(text: &str) -> Result<Self, String> {
        let lengthenings = [
            ("Linear", Self::Linear),
            ("Lengthening", Self::OddNumbers),
            ("HalfSquare", Self::HalfSquare),
            ("Squaring", Self::Doubling),
        ];
        choose(text, &[("Fibonacci", Self::OddNumbers)])
            .or_else(|_| choose_or_count(text, &lengthenings))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    ReadWrite,
    ReadOnly,
}

impl Setting for Intent {
    fn parse(text: &str) -> Result<Self, String> {
        choose_or_count(
            text,
            &[("ReadWrite", Self::ReadWrite), ("ReadOnly", Self::ReadOnly)],
        )
    }
}

/// A limit in seconds, where 0 stands for none.
#[derive(Clone, Copy)]
pub(super) struct Seconds(pub u32);

impl Seconds {
    pub fn limit(self) -> Option<Duration> {
        (self.0 > 0).then(|| Duration::from_secs(self.0.into()))
    }
}

impl Setting for Seconds {
    fn parse(text: &str) -> Result<Self, String> {
        u32::parse(text)
            .map(Self)
            .map_err(|_| "a whole number of seconds, 0 or more".to_owned())
    }
}

/// A .NET `TimeSpan`. A bare number is refused, because .NET would read it as days.
pub(super) struct TimeSpan(pub Duration);

impl Setting for TimeSpan {
    fn parse(text: &str) -> Result<Self, String> {
        let fields: Vec<_> = text.trim().split(':').map(str::parse::<u64>).collect();
        match fields[..] {
            [Ok(hours @ 0..24), Ok(minutes @ 0..60), Ok(seconds @ 0..60)]
                if hours + minutes + seconds > 0 =>
            {
                Ok(Self(Duration::from_secs(
                    3600 * hours + 60 * minutes + seconds,
                )))
            }
            _ => Err("hours, minutes and seconds, from 00:00:01 to 23:59:59".to_owned()),
        }
    }
}
