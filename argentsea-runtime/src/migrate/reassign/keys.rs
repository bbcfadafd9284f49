//! The texts that name a shard, and what each becomes.

use crate::base::key::{GrainId, StoredForm};

#[derive(Clone, Copy)]
pub(super) struct Change {
    /// `None` stands for every other shard.
    pub from: Option<i16>,
    pub to: i16,
    /// Whether the reminders and jobs of grains without a shard key stay.
    pub keeps_plain_keys: bool,
}

impl Change {
    pub fn shard(self, stored: i16) -> Option<i16> {
        (stored != self.to && self.from.is_none_or(|from| from == stored)).then_some(self.to)
    }

    pub fn key(self, text: &str) -> Option<String> {
        StoredForm::Text.reshard(text, |stored| self.shard(stored))
    }

    /// For `type/key`.
    pub fn grain(self, id: &str) -> Option<String> {
        let (grain_type, key) = id.split_once('/')?;
        Some(format!("{grain_type}/{}", self.key(key)?))
    }

    /// Whether a grain's reminders and jobs would run twice, here and in the default shard.
    pub fn removes(self, id: &str, is_marked_plain: bool) -> bool {
        let is_plain = |grain: GrainId| is_marked_plain || grain.shard().is_none();
        !self.keeps_plain_keys && id.parse().is_ok_and(is_plain)
    }

    /// Any segment may be a key, as in `grains/type/key` and in ids that an application makes.
    pub fn journal(self, id: &str) -> Option<String> {
        if self.from.is_none() {
            return Some(format!(
                "grains/{}",
                self.grain(id.strip_prefix("grains/")?)?
            ));
        }
        let new = |segment: &str| self.key(segment).or_else(|| self.value(segment));
        let segments = id.split('/').map(|it| new(it).unwrap_or_else(|| it.into()));
        Some(Vec::from_iter(segments).join("/")).filter(|new| new != id)
    }

    /// For a string in a journal: a serialized `ShardKey`, a grain's id or a job's handle.
    pub fn value(self, text: &str) -> Option<String> {
        self.from?;
        (StoredForm::External.reshard(text, |stored| self.shard(stored)))
            .or_else(|| self.grain(text))
            .or_else(|| self.job_handle(text))
    }

    /// For `tenant/job/uuid`, or format 1's `tenant/seconds-uuid/uuid`.
    pub fn job_handle(self, text: &str) -> Option<String> {
        let (tenant, rest) = text.split_once('/')?;
        let (shard, job) = rest.split_once('/')?;
        let is_id = |id: &str| id.len() == 32 && id.bytes().all(|it| it.is_ascii_hexdigit());
        let is_shard = |(start, id): (&str, &str)| start.parse::<u64>().is_ok() && is_id(id);
        let is_handle =
            is_id(job) && (shard == "job" || shard.split_once('-').is_some_and(is_shard));
        let tenant = self.shard(tenant.parse().ok().filter(|_| is_handle)?)?;
        Some(format!("{tenant}/{rest}"))
    }
}

#[test]
fn keys_of_every_length_change_shard_in_both_forms() {
    use crate::{GrainKey, ShardKey};
    let change = Change {
        from: Some(1),
        to: -300,
        keeps_plain_keys: false,
    };
    let short = |shard| ShardKey::new(shard, 42_i32);
    let long = |shard| ShardKey::new(shard, (7_i64, "é".to_owned(), 2_u8, 3_i16));
    let texts = |shard| [short(shard).to_key_text(), long(shard).to_key_text()].map(Result::unwrap);
    let externals =
        |shard| [short(shard).to_external(), long(shard).to_external()].map(Result::unwrap);
    assert_eq!(texts(1).map(|it| change.key(&it)), texts(-300).map(Some));
    assert_eq!(
        externals(1).map(|it| change.value(&it)),
        externals(-300).map(Some)
    );
    for other in texts(2).iter().chain(&externals(2)).chain([&"1C12".into()]) {
        assert_eq!((change.key(other), change.value(other)), (None, None));
    }
}
