//! What each format accepts and refuses.

use argentsea::Error;
use argentsea::journal::Format::{self, Binary, JsonLines};

use crate::disk::{Disk, recovered};
use crate::fails;

const DIRECTORY: &str = "[0,[\"set\",\"list\",8]]\n";

fn record(stream: u32, command: &[u8]) -> Vec<u8> {
    let length = command.len() as u32 + 4;
    [
        &[1][..],
        &length.to_le_bytes(),
        &stream.to_le_bytes(),
        command,
    ]
    .concat()
}

fn binary_directory() -> Vec<u8> {
    record(0, b"\x93\xa3set\xa4list\x08")
}

/// Tries to recover `list`, and checks that this changes nothing.
async fn recover(disk: &Disk, format: Format) -> Result<Vec<u32>, Error> {
    let journal = disk.journal_in(format);
    let list = journal.list("list")?;
    let outcome = journal.initialize().await;
    if outcome.is_err() {
        journal.write().await.unwrap_err();
        assert!(list.is_empty());
    }
    assert_eq!(disk.changes(), []);
    outcome.map(|()| list.clone())
}

async fn refused(format: Format, bytes: &[u8], text: &str) {
    for chunk in [0, 1] {
        let disk = Disk::holding(format, bytes);
        disk.controls().chunk = chunk;
        let error = fails(recover(&disk, format).await, text).to_string();
        assert!(
            error.starts_with("journal `test`: entry") && !error.contains("secret"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn binary_entries_have_a_version_a_length_and_a_stream() -> Result<(), Error> {
    let disk = Disk::new();
    let journal = disk.journal_in(Binary);
    let mut list = journal.list("list")?;
    journal.initialize().await?;
    list.push(7)?;
    journal.write().await?;
    let push = b"\x01\x0b\0\0\0\x08\0\0\0\x92\xa4push\x07";
    assert_eq!(
        disk.stored().bytes,
        [&binary_directory(), &push[..]].concat()
    );
    Ok(())
}

#[tokio::test]
async fn json_lines_may_have_crlf_spaces_and_escapes() {
    let text = "[0,[\"set\",\"list\",8]]\r\n [ 8 , [ \"p\\u0075sh\" , 1 ] ] \r\n";
    assert_eq!(recovered(&Disk::holding(JsonLines, text)).await, [1]);
}

#[tokio::test]
async fn damaged_json_lines_are_named() {
    refused(
        JsonLines,
        format!("\u{feff}{DIRECTORY}").as_bytes(),
        "byte order mark",
    )
    .await;
    for (line, text) in [
        (&b"\r\n"[..], "entry 2, at byte 21: the line is blank"),
        (b"[8,[\"push\",1]]", "cut short"),
        (b"[8,[\"push\",\"\xff\"]]\n", "not UTF-8"),
        (b"[8,[\"push\",1],2]\n", "not a JSON array"),
        (b"[8,[\"push\",1]][8,[\"push\",1]]\n", "not a JSON array"),
        (b"[-8,[\"push\",1]]\n", "not a JSON array"),
        (b"[8,[]]\n", "no verb"),
        (
            b"[8,[\"push\",\"secret\"]]\n",
            "state `list`: \"push\" cannot be read as (u32,): expected u32",
        ),
        (b"[8,[\"push\",1,2]]\n", "cannot be read"),
        (b"[8,[\"clear\",1]]\n", "cannot be read"),
        (b"[8,[\"enqueue\",1]]\n", "verb \"enqueue\" is unknown"),
        (b"[8,[\"remove\",0]]\n", "outside a list of 0"),
        (b"[9,[\"push\",1]]\n", "stream 9 is not in the directory"),
        (b"[0,[\"set\",\"other\",7]]\n", "cannot be stream 7"),
        (b"[0,[\"set\",\"other\",8]]\n", "cannot be stream 8"),
    ] {
        refused(JsonLines, &[DIRECTORY.as_bytes(), line].concat(), text).await;
    }
}

#[tokio::test]
async fn damaged_binary_entries_are_named() {
    for (entry, text) in [
        (vec![2], "unknown version 2"),
        (vec![1, 3, 0, 0, 0, 8, 0, 0], "length of 3 is below 4"),
        (record(8, b""), "no verb"),
        (record(8, b"\x92\xa4push"), "cannot be read"),
        (
            record(8, b"\x92\xa4push\xa6secret"),
            "cannot be read as (u32,)",
        ),
        (record(8, b"\x93\xa4push\x01\x01"), "cannot be read"),
        (record(8, b"\x92\xa4push\x01\x01"), "bytes follow"),
    ] {
        refused(Binary, &[binary_directory(), entry].concat(), text).await;
    }
}

#[test]
fn a_length_field_allocates_nothing() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    for entry in [
        b"\x01\xff\xff\xff\xff\x08\0\0\0".to_vec(),
        record(8, b"\x92\xa4push\xdb\xff\xff\xff\xff"),
        record(8, b"\x92\xa4push\xdd\xff\xff\xff\xff"),
        record(8, b"\x92\xdb\xff\xff\xff\xff"),
    ] {
        let disk = Disk::holding(Binary, [binary_directory(), entry].concat());
        let used = allocation_counter::measure(|| {
            let journal = disk.journal();
            let _list = journal.list::<serde_json::Value>("list").unwrap();
            fails(
                runtime.block_on(async { journal.initialize().await }),
                "entry 2",
            );
        });
        assert!(used.bytes_total < 100_000, "{used:?}");
    }
}

#[test]
fn recovery_holds_only_a_part_of_the_journal_at_a_time() {
    let command = [b"\x92\xa3set\xda\xc3\x50", &[b'x'; 50_000][..]].concat();
    let bytes = [binary_directory(), record(8, &command).repeat(400)].concat();
    let disk = Disk::holding(Binary, &bytes);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    let used = allocation_counter::measure(|| {
        let journal = argentsea::Journal::new(disk.journals.clone(), crate::disk::id());
        let value = journal.value::<String>("list").unwrap();
        (runtime.block_on(async { journal.initialize().await })).unwrap();
        assert_eq!(value.get().unwrap().len(), 50_000);
    });
    assert!(used.bytes_max < bytes.len() as u64 / 10, "{used:?}");
}

#[tokio::test]
async fn every_truncation_gives_whole_entries_or_an_error() {
    for format in [JsonLines, Binary] {
        let push = |item: u8| match format {
            JsonLines => format!("[8,[\"push\",{item}]]\n").into_bytes(),
            _ => record(8, &[b"\x92\xa4push", &[item][..]].concat()),
        };
        let directory = if format == Binary {
            binary_directory()
        } else {
            DIRECTORY.into()
        };
        let entries = [vec![], directory, push(0), push(1), push(2)];
        let ends = Vec::from_iter((1..=5).map(|count| entries[..count].concat().len()));
        let bytes = entries.concat();
        for length in 0..=bytes.len() {
            let disk = Disk::holding(format, &bytes[..length]);
            let outcome = recover(&disk, format).await;
            match ends.iter().position(|&end| end == length) {
                Some(whole) => assert_eq!(outcome.unwrap(), [0, 1, 2][..whole.saturating_sub(1)]),
                None => drop(fails(outcome, "the last entry is cut short")),
            }
        }
    }
}

#[tokio::test]
async fn metadata_names_the_format_or_leaves_it_to_the_configuration() {
    let bytes = [binary_directory(), record(8, b"\x92\xa4push\x01")].concat();
    let disk = Disk::holding(Binary, &bytes);
    assert_eq!(recover(&disk, JsonLines).await.unwrap(), [1]);
    disk.controls().hides_format = true;
    assert_eq!(recover(&disk, Binary).await.unwrap(), [1]);
    recover(&disk, JsonLines).await.unwrap_err();

    disk.controls().hides_format = false;
    disk.put("yaml", &bytes);
    fails(
        recover(&disk, Binary).await,
        "the format \"yaml\" is unknown",
    );
}
