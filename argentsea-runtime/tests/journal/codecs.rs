//! Codecs of the application's own.

use argentsea::journal::Format::{self, Binary, JsonLines};
use argentsea::journal::{Codec, JournalOptions, inspect, inspect_with};
use argentsea::{Client, DurableList, Error, Journal};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::disk::{Disk, Op, id};
use crate::fails;

/// Reverses each command, and cannot store the word "secret" or give back the word "lossy".
#[derive(Clone, Copy)]
struct Mirror(&'static str, Format);

const OVER_JSON: Mirror = Mirror("mirror-json", JsonLines);
const OVER_BINARY: Mirror = Mirror("mirror-binary", Binary);

fn holds(bytes: &[u8], word: &str) -> bool {
    bytes.windows(word.len()).any(|it| it == word.as_bytes())
}

impl Codec for Mirror {
    fn name(&self) -> &str {
        self.0
    }

    fn commands(&self) -> Format {
        self.1
    }

    fn encode(&self, command: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        if holds(command, "secret") {
            return Err(Error::other("it is classified"));
        }
        out.push(b'\n');
        out.extend(command.iter().rev().skip(holds(command, "lossy").into()));
        Ok(())
    }

    fn decode(&self, stored: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        let reversed = stored.strip_prefix(b"\n");
        out.extend(
            reversed
                .ok_or_else(|| Error::other("no mark"))?
                .iter()
                .rev(),
        );
        Ok(())
    }
}

#[derive(Debug, Deserialize, serde::Serialize)]
struct Named {
    name: String,
}

fn reading() -> JournalOptions {
    (JournalOptions::default().also_read(OVER_JSON)).also_read(OVER_BINARY)
}

fn every_format() -> [(JournalOptions, &'static str, Format); 4] {
    [
        (reading().format(JsonLines), JsonLines.name(), JsonLines),
        (reading().format(Binary), Binary.name(), Binary),
        (reading().codec(OVER_JSON), OVER_JSON.0, JsonLines),
        (reading().codec(OVER_BINARY), OVER_BINARY.0, Binary),
    ]
}

async fn open<T: argentsea::journal::Storable>(
    disk: &Disk,
    options: &JournalOptions,
) -> Result<(Journal, DurableList<T>), Error> {
    let journal = Journal::with_options(disk.clone(), id(), options.clone());
    let list = journal.list("list")?;
    journal.initialize().await?;
    Ok((journal, list))
}

async fn push(disk: &Disk, options: &JournalOptions, item: Value) -> Result<(), Error> {
    let (journal, mut list) = open(disk, options).await?;
    list.push(item)?;
    journal.write().await
}

fn format_of(disk: &Disk) -> String {
    disk.stored().metadata.unwrap().format().unwrap().into()
}

#[tokio::test]
async fn a_journal_changes_between_any_two_formats() -> Result<(), Error> {
    for (from, first, _) in every_format() {
        for (to, second, _) in every_format() {
            let disk = Disk::new();
            disk.controls().chunk = 1;
            push(&disk, &from, json!("oolong")).await?;
            assert_eq!(format_of(&disk), first);
            push(&disk, &to, json!("sencha")).await?;
            push(&disk, &to, json!("assam")).await?;
            let change = if first == second {
                Op::Append
            } else {
                Op::Replace
            };
            assert_eq!(disk.changes(), [Op::Append, change, Op::Append]);
            assert_eq!(format_of(&disk), second);
            let word = if second.starts_with("mirror") {
                "gnoloo"
            } else {
                "oolong"
            };
            assert!(holds(&disk.stored().bytes, word));
            assert_eq!(
                *open::<String>(&disk, &from).await?.1,
                ["oolong", "sencha", "assam"]
            );
        }
    }
    Ok(())
}

#[tokio::test]
async fn what_is_unknown_or_retired_is_kept_and_may_make_a_change_wait() -> Result<(), Error> {
    let ada = json!({ "name": "Ada", "phone": 1 });
    for (from, first, old_commands) in every_format() {
        for (to, second, new_commands) in every_format() {
            for is_retired in [false, true] {
                let disk = Disk::new();
                push(&disk, &from, ada.clone()).await?;
                disk.controls().wants_compaction = true;
                let journal = Journal::with_options(disk.clone(), id(), to.clone());
                let _list = journal.list::<Named>(if is_retired { "other" } else { "list" })?;
                journal.initialize().await?;
                journal.write().await?;
                assert_eq!(disk.changes(), [Op::Append, Op::Replace]);
                let expected = if old_commands == new_commands {
                    second
                } else {
                    first
                };
                assert_eq!(format_of(&disk), expected);
                assert_eq!(open::<Value>(&disk, &from).await?.1[0], ada);
            }
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_command_that_would_not_read_back_is_not_stored() -> Result<(), Error> {
    let options = reading().codec(OVER_JSON);
    for (word, why) in [("secret", "classified"), ("lossy", "read back as another")] {
        let disk = Disk::new();
        let error = fails(push(&disk, &options, json!(word)).await, why);
        assert!(error.to_string().contains("state `list`"), "{error}");
        assert_eq!(disk.changes(), []);

        // A change to the codec waits for as long as the value is there.
        push(&disk, &reading(), json!(word)).await?;
        push(&disk, &options, json!("assam")).await?;
        assert_eq!(format_of(&disk), "json-lines");
    }
    Ok(())
}

#[tokio::test]
async fn a_codec_that_is_missing_misnamed_or_failing_is_an_error() -> Result<(), Error> {
    let (disk, options) = (Disk::new(), JournalOptions::default().codec(OVER_JSON));
    push(&disk, &options, json!("oolong")).await?;
    let unread = open::<String>(&disk, &JournalOptions::default()).await;
    fails(unread, "\"mirror-json\" is unknown");
    fails(inspect(&disk, &id(), |_| Ok(())).await, "also_read");
    let mut commands = Vec::new();
    inspect_with(&disk, &id(), &options, |entry| {
        commands.push(String::from_utf8(entry.command.into()).unwrap());
        Ok(())
    })
    .await?;
    assert_eq!(commands, [r#"["set","list",8]"#, r#"["push","oolong"]"#]);

    for name in ["", "binary", "two words"] {
        let options = JournalOptions::default().codec(Mirror(name, Binary));
        fails(open::<String>(&disk, &options).await, "cannot be named");
    }

    let mut bytes = disk.stored().bytes;
    bytes[9] = b'?';
    disk.put(OVER_JSON.0, &bytes);
    let error = fails(open::<String>(&disk, &options).await, "entry 1");
    assert!(error.to_string().contains("no mark"), "{error}");
    Ok(())
}

#[tokio::test]
async fn a_unit_of_work_writes_with_the_codec() -> Result<(), Error> {
    let client = Client::in_memory();
    for count in 0..2 {
        let journal = Journal::with_options(client.journals(7)?, id(), reading().codec(OVER_JSON));
        let mut list = journal.list::<u32>("list")?;
        journal.initialize().await?;
        assert_eq!(list.len(), count);
        list.push(1)?;
        let mut work = client.unit_of_work();
        work.append(&journal);
        work.commit().await?;
    }
    let plain = Journal::new(client.journals(7)?, id());
    fails(plain.initialize().await, "mirror-json");
    Ok(())
}
