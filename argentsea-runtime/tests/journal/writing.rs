//! Writes and deletes that succeed.

use std::pin::pin;

use argentsea::Error;

use crate::disk::{Disk, Fate, Op, open, recovered};
use crate::{fails, is_pending, settle};

#[tokio::test]
async fn one_append_holds_a_stream_for_each_state() -> Result<(), Error> {
    let disk = Disk::new();
    let journal = disk.journal();
    let (mut a, mut b) = (journal.list("a")?, journal.queue("b")?);
    journal.initialize().await?;
    journal.write().await?;
    a.push(1)?;
    b.enqueue(2)?;
    settle().await;
    assert_eq!((a.len(), disk.stored().metadata), (1, None));

    journal.write().await?;
    journal.write().await?;
    assert_eq!(disk.changes(), [Op::Append]);
    let expected = [
        r#"[0,["set","a",8]]"#,
        r#"[8,["push",1]]"#,
        r#"[0,["set","b",9]]"#,
        r#"[9,["enqueue",2]]"#,
    ];
    assert_eq!(disk.lines(), expected);
    Ok(())
}

#[tokio::test]
async fn callers_share_a_write_until_it_starts() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut list) = open(&disk).await;
    disk.hold();
    list.push(1)?;
    let first = journal.write();
    settle().await;
    list.push(2)?;
    let mut second = pin!(journal.write());
    list.push(3)?;
    let third = journal.write();
    settle().await;
    assert_eq!(disk.controls().held.len(), 1);

    disk.release(Fate::Succeed).await;
    first.await?;
    assert!(is_pending(&mut second).await);
    assert_eq!(recovered(&disk).await, [1]);
    disk.release(Fate::Succeed).await;
    tokio::try_join!(second, third)?;
    assert_eq!(recovered(&disk).await, [1, 2, 3]);
    assert_eq!(disk.changes(), [Op::Append, Op::Append]);
    Ok(())
}

#[tokio::test]
async fn a_write_captures_when_it_is_called_and_outlives_its_future() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut list) = open(&disk).await;
    list.push(1)?;
    drop(journal.write());
    list.push(2)?;
    drop(journal);
    settle().await;
    assert_eq!(recovered(&disk).await, [1]);
    Ok(())
}

#[tokio::test]
async fn a_caller_whose_changes_another_captured_waits_for_their_outcome() -> Result<(), Error> {
    for fate in [Fate::Succeed, Fate::FailAfter] {
        let disk = Disk::new();
        let (journal, mut list) = open(&disk).await;
        disk.hold();
        list.push(1)?;
        drop(journal.write());
        settle().await;
        let mut mine = pin!(journal.write());
        assert!(is_pending(&mut mine).await);
        disk.release(fate).await;
        match fate {
            Fate::Succeed => mine.await?,
            _ => assert!(fails(mine.await, "fenced").may_have_committed()),
        }
        assert_eq!(disk.changes(), [Op::Append]);
    }
    Ok(())
}

#[tokio::test]
async fn a_delete_resets_every_state_and_leaves_the_manager_usable() -> Result<(), Error> {
    let disk = Disk::new();
    let journal = disk.journal();
    let (mut list, mut record) = (journal.list("list")?, journal.record("record")?);
    let mut promise = journal.promise("promise")?;
    journal.initialize().await?;
    list.push(1)?;
    promise.resolve(1)?;
    record.set(1)?;
    record.write().await?;
    list.push(2)?;

    let borrowed = list.first();
    tokio::try_join!(journal.delete(), journal.delete())?;
    assert_eq!((borrowed, list.len(), record.state()), (Some(&1), 0, &0));
    assert!(!record.exists() && !promise.is_settled());
    assert!(is_pending(&mut pin!(promise.wait())).await);
    journal.write().await?;
    assert_eq!(disk.changes(), [Op::Append, Op::Delete]);
    assert_eq!(disk.stored().metadata, None);

    list.push(3)?;
    journal.write().await?;
    assert_eq!(recovered(&disk).await, [3]);
    Ok(())
}

#[tokio::test]
async fn changes_are_held_off_until_a_dropped_delete_has_ended() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut list) = open(&disk).await;
    list.push(1)?;
    journal.write().await?;
    disk.hold();
    list.push(2)?;
    drop(journal.delete());

    fails(list.push(3), "being deleted");
    let (write, mut idle) = (journal.write(), pin!(journal.idle()));
    assert!(is_pending(&mut idle).await);
    assert_eq!(*list, [1, 2]);
    disk.release(Fate::Succeed).await;
    idle.await;
    write.await?;
    assert_eq!(disk.stored().metadata, None);
    list.push(4)?;
    assert_eq!(*list, [4]);
    Ok(())
}
