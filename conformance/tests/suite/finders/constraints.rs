//! What `unique`, `check` and `references` refuse, and what the errors say.

use argentsea::{Error, ErrorKind, ShardKey};
use conformance::library::{Ages, Book, Genre, Note, Stage, Writer};
use conformance::{Backend, on_every_backend};
use futures_util::future::join_all;

use super::{book, writer};

on_every_backend![
    unique_is_exact_unless_told_and_lets_nulls_pass,
    checks_hold_in_states_models_and_children,
    references_need_their_records_and_keep_them,
    a_reference_by_text_is_exact,
    a_unit_is_checked_in_order_and_fails_whole,
    of_many_writes_at_once_only_the_guilty_fail,
];

#[track_caller]
fn violation(outcome: Result<(), Error>, fields: &[&str]) -> Error {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Constraint, "{error}");
    assert_eq!(error.fields(), fields, "{error}");
    let (message, name) = (error.to_string(), error.constraint().unwrap());
    for named in fields.iter().chain([&name]) {
        assert!(message.contains(&format!("`{named}`")), "{message}");
    }
    assert!(!error.may_have_committed());
    error
}

fn note(serial: i32) -> Note {
    Note {
        serial: Some(serial),
        ..Note::default()
    }
}

async fn unique_is_exact_unless_told_and_lets_nulls_pass(backend: Backend) {
    let storage = &backend.client().storage("Tenant").unwrap();
    let write =
        async |id, change: fn(&mut Writer)| writer(storage, 1, id, change).await.write().await;
    write(1, |it| it.email = "Émile@private".into())
        .await
        .unwrap();
    let error = violation(
        write(2, |it| it.email = "éMILE@Private".into()).await,
        &["email"],
    );
    assert_eq!(
        error.constraint(),
        Some(backend.either("writer_email_key", "UQ_Writer_Email"))
    );
    assert!(!format!("{error:?}").to_lowercase().contains("private"));
    let mut elsewhere = writer(storage, 2, 2, |it| it.email = "Émile@private".into()).await;
    elsewhere.write().await.unwrap();

    write(2, |it| it.nick = Some("al".into())).await.unwrap();
    write(3, |it| it.nick = Some("Al".into())).await.unwrap();
    write(4, |it| it.nick = Some("al ".into())).await.unwrap();
    violation(write(5, |it| it.nick = Some("al".into())).await, &["nick"]);
    write(2, |it| it.nick = None).await.unwrap();
    write(5, |it| it.nick = Some("al".into())).await.unwrap();

    write(1, |it| (it.desk, it.active) = (Some(7), true))
        .await
        .unwrap();
    write(2, |it| it.desk = Some(7)).await.unwrap();
    write(3, |it| it.active = true).await.unwrap();
    write(4, |it| it.active = true).await.unwrap();
    violation(write(2, |it| it.active = true).await, &["desk"]);

    // Children trade their values within one write.
    let mut first = book(storage, 1, 1, |it| {
        it.notes = vec![note(1), note(2), note(3)]
    })
    .await;
    first.write().await.unwrap();
    first.update(|it| it.notes.rotate_left(1)).await.unwrap();
    first.update(|it| drop(it.notes.remove(0))).await.unwrap();
    let error = violation(
        first.update(|it| it.notes.push(note(1))).await,
        &["notes.serial"],
    );
    assert!(backend.either(error.code() == Some("23P01"), true));
    let mut second = book(storage, 1, 2, |it| it.notes = vec![note(3)]).await;
    violation(second.write().await, &["notes.serial"]);
    first.clear().await.unwrap();
    second.write().await.unwrap();

    // With the key among its fields, it holds within each record.
    let on_page = |page| Note {
        page: Some(page),
        ..Note::default()
    };
    first
        .update(|it| (it.writer, it.notes) = (1, vec![on_page(3), on_page(2), on_page(2)]))
        .await
        .unwrap();
    second
        .update(|it| it.notes = vec![on_page(3)])
        .await
        .unwrap();
    violation(
        second.update(|it| it.notes.push(on_page(3))).await,
        &["key", "notes.tag"],
    );
}

async fn checks_hold_in_states_models_and_children(backend: Backend) {
    let storage = &backend.client().storage("Tenant").unwrap();
    let write = async |change: fn(&mut Writer)| writer(storage, 1, 1, change).await.write().await;
    violation(write(|it| it.email.clear()).await, &["email"]);
    violation(write(|it| it.email = "root ".into()).await, &["email"]);
    write(|it| it.email = "Root".into()).await.unwrap();
    write(|it| it.email = " ".into()).await.unwrap();
    write(|it| it.nick = Some("😀😀😀😀".into())).await.unwrap();
    if backend.either(true, false) {
        violation(write(|it| it.nick = Some("five ".into())).await, &["nick"]);
    }

    let write = async |change: fn(&mut Book)| book(storage, 1, 1, change).await.write().await;
    violation(
        write(|it| it.price = "-0.01".parse().unwrap()).await,
        &["price"],
    );
    write(|it| it.price = 1000.into()).await.unwrap();
    write(|it| it.stage = Stage::Sold { copies: 100 })
        .await
        .unwrap();
    let many = write(|it| it.stage = Stage::Sold { copies: i32::MAX }).await;
    violation(many, &["price", "stage.sold.copies"]);

    fn ages(least: Option<i16>, most: Option<i16>) -> Option<Ages> {
        Some(Ages { least, most })
    }
    write(|it| it.ages = ages(Some(3), None)).await.unwrap();
    let fields = ["ages.least", "ages.most"];
    violation(write(|it| it.ages = ages(Some(3), Some(2))).await, &fields);
    violation(write(|it| it.ages = ages(None, Some(2))).await, &fields);

    let mut book = book(storage, 1, 1, |it| it.notes = vec![note(1), note(2)]).await;
    book.state_mut().notes[1].page = Some(0);
    violation(book.write().await, &["notes.page"]);
    book.state_mut().notes[1].page = Some(1);
    book.state_mut().notes[1].marks.insert("style".into(), 11);
    violation(book.write().await, &["notes.marks"]);
    book.state_mut().notes[1].marks.insert("style".into(), 10);
    book.write().await.unwrap();
}

async fn references_need_their_records_and_keep_them(backend: Backend) {
    let client = backend.client();
    let storage = &client.storage("Tenant").unwrap();
    writer(storage, 2, 1, |_| {}).await.write().await.unwrap();
    let mut book = book(storage, 1, 1, |_| {}).await;
    violation(book.write().await, &["writer"]);
    let mut first = writer(storage, 1, 1, |it| it.mentor = Some(it.key)).await;
    first.write().await.unwrap();
    book.write().await.unwrap();
    let error = violation(first.clear().await, &["writer"]);
    assert!(error.to_string().contains("still refers to it"), "{error}");

    book.state_mut().notes = vec![Note {
        editor: Some(2),
        ..note(1)
    }];
    violation(book.write().await, &["notes.editor"]);
    let mut second = writer(storage, 1, 2, |it| it.mentor = Some(ShardKey::new(1, 3))).await;
    violation(second.write().await, &["mentor"]);
    second.state_mut().mentor = Some(*first.key());
    second.write().await.unwrap();
    book.write().await.unwrap();
    violation(second.clear().await, &["notes.editor"]);
    book.clear().await.unwrap();
    violation(first.clear().await, &["mentor"]);
    second.clear().await.unwrap();
    first.clear().await.unwrap();
}

async fn a_reference_by_text_is_exact(backend: Backend) {
    let common = backend.client().storage("Common").unwrap();
    let mut crime = common.load::<Genre>("crime".into()).await.unwrap();
    crime.write().await.unwrap();
    let mut noir = common.load::<Genre>("noir".into()).await.unwrap();
    noir.state_mut().token = uuid::Uuid::from_u128(1);
    noir.state_mut().parent = Some("Crime".into());
    violation(noir.write().await, &["parent"]);
    noir.state_mut().parent = Some("crime ".into());
    violation(noir.write().await, &["parent"]);
    noir.state_mut().parent = Some("crime".into());
    noir.write().await.unwrap();
    violation(crime.clear().await, &["parent"]);
}

async fn a_unit_is_checked_in_order_and_fails_whole(backend: Backend) {
    let client = backend.client();
    let storage = &client.storage("Tenant").unwrap();
    let (mut first, mut book) = (
        writer(storage, 1, 1, |_| {}).await,
        book(storage, 1, 1, |_| {}).await,
    );
    let mut work = client.unit_of_work();
    work.write(&mut book);
    work.write(&mut first);
    let error = violation(work.commit().await, &["writer"]);
    assert!(error.to_string().contains("change 1 of"), "{error}");
    let mut work = client.unit_of_work();
    work.write(&mut first);
    work.write(&mut book);
    work.commit().await.unwrap();

    // The email is free once the first change has given it up, and taken once the second has it.
    first.state_mut().email = "new".into();
    let mut second = writer(storage, 1, 2, |it| it.email = "1".into()).await;
    let mut third = writer(storage, 1, 3, |it| it.email = "1".into()).await;
    let mut work = client.unit_of_work();
    work.write(&mut first);
    work.write(&mut second);
    work.write(&mut third);
    let error = violation(work.commit().await, &["email"]);
    assert!(error.to_string().contains("change 3 of"), "{error}");
    violation(second.write().await, &["email"]);

    let mut work = client.unit_of_work();
    work.clear(&mut first);
    work.clear(&mut book);
    violation(work.commit().await, &["writer"]);
    let mut work = client.unit_of_work();
    work.clear(&mut book);
    work.clear(&mut first);
    work.write(&mut second);
    work.commit().await.unwrap();
}

async fn of_many_writes_at_once_only_the_guilty_fail(backend: Backend) {
    let storage = &backend.client().storage("Tenant").unwrap();
    let mut writers = Vec::new();
    for id in 0..24 {
        writers.push(writer(storage, 1, id, |it| it.email = (id % 20).to_string()).await);
    }
    let outcomes = join_all(writers.iter_mut().map(|it| it.write())).await;
    let failed = outcomes.into_iter().zip(0..).filter(|(it, _)| it.is_err());
    let mut emails = Vec::new();
    for (outcome, id) in failed {
        violation(outcome, &["email"]);
        emails.push(id % 20);
    }
    emails.sort();
    assert_eq!(emails, [0, 1, 2, 3]);
}
