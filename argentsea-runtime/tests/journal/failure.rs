//! Fencing and shutdown.

use std::pin::pin;

use argentsea::Error;

use crate::disk::{Disk, Fate, Op, open, recovered};
use crate::{fails, is_pending, settle};

#[tokio::test]
async fn one_failure_fences_everything_after_it() -> Result<(), Error> {
    for (fate, cause, stored) in [
        (Fate::FailBefore, "the request was lost", &[][..]),
        (Fate::FailAfter, "the reply was lost", &[1]),
    ] {
        let disk = Disk::new();
        let (journal, mut list) = open(&disk).await;
        disk.hold();
        list.push(1)?;
        let sharing = [journal.write(), journal.write()];
        settle().await;
        list.push(2)?;
        let queued = (journal.write(), journal.delete());
        disk.release(fate).await;

        for write in sharing {
            let error = fails(write.await, cause);
            assert!(!error.to_string().contains("fenced"));
            assert_eq!(error.may_have_committed(), fate == Fate::FailAfter);
        }
        let later = [
            queued.0.await,
            queued.1.await,
            journal.write().await,
            journal.delete().await,
            journal.initialize().await,
            journal.discard("new"),
        ];
        for result in later {
            assert!(fails(result, "fenced").to_string().contains(cause));
        }
        journal.abort();
        assert!(journal.stopped().await.unwrap().to_string().contains(cause));
        assert_eq!((disk.changes(), &list[..]), (vec![Op::Append], &[1, 2][..]));
        assert_eq!(recovered(&disk).await, stored);
    }
    Ok(())
}

#[tokio::test]
async fn a_failed_delete_fences_and_resets_nothing() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut list) = open(&disk).await;
    list.push(1)?;
    disk.hold();
    let delete = journal.delete();
    disk.release(Fate::FailBefore).await;
    fails(delete.await, "lost");
    fails(journal.write().await, "fenced");
    assert_eq!(*list, [1]);
    Ok(())
}

#[tokio::test]
async fn a_conflict_fences_the_loser_and_a_new_manager_goes_on() -> Result<(), Error> {
    let disk = Disk::new();
    let ((winner, mut won), (loser, mut lost)) = (open(&disk).await, open(&disk).await);
    won.push(1)?;
    winner.write().await?;
    lost.push(2)?;
    assert!(loser.write().await.unwrap_err().is_conflict());
    assert!(loser.failure().unwrap().is_conflict());

    let (next, mut list) = open(&disk).await;
    list.push(2)?;
    next.write().await?;
    assert_eq!(recovered(&disk).await, [1, 2]);
    Ok(())
}

#[tokio::test]
async fn an_operation_id_makes_a_retry_safe_whatever_became_of_the_write() -> Result<(), Error> {
    for fate in [Fate::FailBefore, Fate::FailAfter] {
        let disk = Disk::new();
        for fate in [fate, Fate::Succeed] {
            let journal = disk.journal();
            let (mut list, mut done) = (journal.list("list")?, journal.set("done")?);
            disk.controls().holds = false;
            journal.initialize().await?;
            disk.hold();
            if done.add("payment 1".to_owned())? {
                list.push(100)?;
                drop(journal.write());
                disk.release(fate).await;
            }
        }
        assert_eq!(recovered(&disk).await, [100]);
    }
    Ok(())
}

#[tokio::test]
async fn shutdown_finishes_what_was_admitted_and_loses_the_rest() -> Result<(), Error> {
    let disk = Disk::new();
    let (journal, mut list) = open(&disk).await;
    disk.hold();
    list.push(1)?;
    let write = journal.write();
    list.push(2)?;
    let mut shutdown = pin!(journal.shutdown());
    fails(journal.write().await, "shut down");
    assert!(is_pending(&mut shutdown).await);

    disk.release(Fate::Succeed).await;
    shutdown.await;
    write.await?;
    assert!(journal.failure().is_none());
    assert_eq!((disk.controls().closed, &list[..]), (1, &[1, 2][..]));
    assert_eq!(recovered(&disk).await, [1]);
    Ok(())
}

#[tokio::test]
async fn an_abort_fences_only_if_it_interrupts() -> Result<(), Error> {
    let disk = Disk::new();
    let (idle, _) = open(&disk).await;
    idle.abort();
    assert!(idle.stopped().await.is_none());

    let (journal, mut list) = open(&disk).await;
    disk.hold();
    list.push(1)?;
    let write = journal.write();
    settle().await;
    let delete = journal.delete();
    journal.abort();
    assert!(fails(write.await, "stopped during").may_have_committed());
    delete.await.unwrap_err();
    assert!(journal.stopped().await.is_some());
    assert_eq!(disk.controls().closed, 2);
    Ok(())
}

#[tokio::test]
async fn shutdown_during_recovery_is_clean_and_ends_the_read_first() {
    let disk = Disk::new();
    let journal = disk.journal();
    let waiter = journal.promise::<u8>("it").unwrap().wait();
    disk.hold();
    let initializers = [journal.initialize(), journal.initialize()];
    settle().await;
    let shutdown = journal.shutdown();
    assert_eq!(disk.controls().closed, 0);
    shutdown.await;

    assert!(disk.controls().held[0].is_closed() && journal.failure().is_none());
    assert_eq!(disk.controls().closed, 1);
    for initializer in initializers {
        fails(initializer.await, "shut down");
    }
    fails(waiter.await, "shut down");
}

#[tokio::test]
async fn a_manager_that_never_began_shuts_down() {
    let journal = Disk::new().journal();
    journal.shutdown().await;
    fails(journal.initialize().await, "shut down");
}

#[test]
fn the_end_of_the_runtime_leaves_no_caller_waiting() {
    let runtime = || {
        tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap()
    };
    let disk = Disk::new();
    let first = runtime();
    let (journal, mut list) = first.block_on(open(&disk));
    list.push(1).unwrap();
    let write = journal.write();
    drop(first);
    fails(runtime().block_on(write), "stopped during");
}
