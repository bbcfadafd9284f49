//! `argentsea journal` and `argentsea jobs`, on a real server.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use argentsea::journal::{Format, JournalOptions, MetadataUpdate};
use argentsea::testing::{Cluster, Postgres};
use argentsea::{Client, Error, GrainId, Journal, JournalId, JournalStorage, ShardKey};

fn configure(server: &Postgres, cluster: &Cluster, folder: &Path) {
    let config = serde_json::json!({
        "PgGlobalSettings": {
            "Host": server.host(), "Port": server.port(), "UserName": server.user(),
            "Password": server.password(), "SslMode": "Disable",
        },
        "PgShardSets": [{ "Shards": [{ "ShardId": 7, "Database": cluster.tenant(7) }] }],
    });
    std::fs::write(folder.join("app.json"), config.to_string()).unwrap();
}

#[tokio::test]
async fn lists_retries_and_cancels_jobs() -> Result<(), Error> {
    let (server, folder) = (Postgres::shared().unwrap(), tempfile::tempdir().unwrap());
    let cluster = server.cluster(folder.path(), &[7]).unwrap();
    configure(server, &cluster, folder.path());
    let jobs = Client::new(cluster.config())?.jobs();
    let cart = GrainId::of("cart", &ShardKey::new(7, 1))?;
    let day = |number: u64| UNIX_EPOCH + Duration::from_secs(number * 86_400);
    let failed = jobs
        .schedule(&cart, "ship\tnow", day(1), &[("card", "secret")])
        .await?;
    let first = jobs.schedule(&cart, "expire", day(2), &[]).await?;
    let second = jobs.schedule(&cart, "expire", day(3), &[]).await?;
    let fail = r#"UPDATE orleans.job SET status = 'failed', job = job::jsonb || '{"error": "no tea"}' WHERE job LIKE '%ship%'"#;
    server.execute(cluster.tenant(7), fail).unwrap();
    let run = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_argentsea"));
        command
            .current_dir(&folder)
            .arg("jobs")
            .args(arguments.split(' '));
        let output = command.args(["--config", "app.json"]).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.success(), text)
    };

    let header = "handle\tstatus\ttime\tattempt\tgrain\tname\terror\n";
    let listed = format!(
        "{header}{failed}\tfailed\t1970-01-02T00:00:00Z\t1\t{cart}\tship now\tno tea\n\
         {first}\twaiting\t1970-01-03T00:00:00Z\t1\t{cart}\texpire\t\n\
         warning: more than 1 jobs are waiting; raise --limit to list them\n"
    );
    assert_eq!(run("list --shard 7 --limit 1"), (true, listed));
    let retried = format!(
        "retried {failed}\n{first} is neither failed nor poisoned\nerror: 1 of 2 jobs were not retried\n"
    );
    assert_eq!(run(&format!("retry {first} {failed}")), (false, retried));
    assert_eq!(run("list --shard 7 --status failed"), (true, header.into()));
    assert!(run(&format!("cancel {first} {second} {failed}")).0);
    assert_eq!(run("list --shard 7"), (true, header.into()));
    for (arguments, problem) in [
        (&*format!("cancel {first}"), "has ended"),
        ("cancel 7/job/1", "handle"),
        ("list --shard 8", "no shard 8"),
    ] {
        let (succeeded, text) = run(arguments);
        assert!(!succeeded && text.contains(problem), "{text}");
    }
    Ok(())
}

#[tokio::test]
async fn lists_journals_and_shows_them_up_to_the_damage() -> Result<(), Error> {
    let (server, folder) = (Postgres::start().unwrap(), tempfile::tempdir().unwrap());
    let cluster = server.cluster(folder.path(), &[7]).unwrap();
    let journals = Client::new(cluster.config())?.journals(7)?;
    for (id, format) in [
        ("cart/2", Format::Binary),
        ("cart/1", Format::JsonLines),
        ("carts", Format::Binary),
    ] {
        let (id, options) = (
            JournalId::new(id)?,
            JournalOptions::default().format(format),
        );
        let journal = Journal::with_options(journals.clone(), id.clone(), options);
        let mut items = journal.map("items")?;
        journal.initialize().await?;
        for (item, count) in [("tea", 2), ("jam", 1)] {
            items.set(item.to_owned(), count)?;
            journal.write().await?;
        }
        journals
            .update_metadata(&id, &MetadataUpdate::new().set("owner", "a"))
            .await?;
    }

    configure(&server, &cluster, folder.path());
    // Any change would now fail.
    let read_only = format!(
        "ALTER DATABASE {} SET default_transaction_read_only = on",
        cluster.tenant(7)
    );
    server.execute("postgres", &read_only).unwrap();
    let run = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_argentsea"));
        command
            .current_dir(&folder)
            .arg("journal")
            .args(arguments.split(' '));
        let output = command.args(["--config", "app.json"]).output().unwrap();
        assert_eq!(
            output.status.success(),
            output.stderr.is_empty(),
            "{output:?}"
        );
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let ends = |arguments: &str, end: &str| {
        let output = run(arguments);
        assert!(output.ends_with(end), "{output}");
    };

    assert_eq!(run("list --shard 7"), "cart/1\ncart/2\ncarts\n");
    assert_eq!(run("list --shard 7 cart"), "cart/1\ncart/2\n");
    assert!(run("list --shard 8").contains("no shard 8"));
    assert_eq!(
        run("show --shard 7 cart"),
        "error: shard 7 has no journal `cart`\n"
    );
    assert!(run("show --shard 7 cart/2").starts_with("format: binary\netag: "));
    ends("show --shard 7 cart/2", "\titems\t[\"set\", \"jam\", 1]\n");
    let start = "property \"owner\": \"a\"\nentry\tbyte\tstate\tcommand\n\
                 1\t0\t(directory)\t[\"set\",\"items\",8]\n2\t22\titems\t[\"set\",\"tea\",2]\n";
    ends(
        "show --shard 7 cart/1",
        &format!("{start}3\t42\titems\t[\"set\",\"jam\",1]\n"),
    );

    let damage = "SET default_transaction_read_only = off;
                  UPDATE orleans.journal_chunk SET bytes = set_byte(bytes, 1, ascii('9'))
                  WHERE journal_id = 'cart/1' AND start_at > 0";
    server.execute(cluster.tenant(7), damage).unwrap();
    let error = "error: entry 3, at byte 42: stream 9 is not in the directory\n";
    ends("show --shard 7 cart/1", &format!("{start}{error}"));
    Ok(())
}
