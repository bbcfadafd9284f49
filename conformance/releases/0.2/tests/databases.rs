use argentsea::migrate::{Migrator, scripts};
use argentsea::testing::Postgres;
use release_0_2::story;

fn migrator(server: &Postgres) -> Migrator {
    let migrator = Migrator::new(&story::config(server).unwrap(), scripts!());
    migrator.admin(server.user(), Some(server.password()))
}

#[tokio::test]
async fn the_stored_databases_and_the_archive_open_whole_after_a_migration() {
    let server = Postgres::start().unwrap();
    let roles = format!(
        "CREATE ROLE orleans_reader; CREATE ROLE orleans_writer; CREATE ROLE orleans_client;
        CREATE ROLE orleans_reporter; CREATE ROLE app LOGIN PASSWORD 'secret' IN ROLE orleans_writer;
        CREATE ROLE app_acme LOGIN PASSWORD '{}' IN ROLE orleans_writer",
        story::TENANT_PASSWORD
    );
    server.execute("postgres", &roles).unwrap();
    for (database, login) in [("common", "app"), ("acme", "app_acme")] {
        server.create_database(database).unwrap();
        (server.execute_file(database, format!("databases/{database}.sql"))).unwrap();
        let close = format!(
            "REVOKE CONNECT ON DATABASE {database} FROM PUBLIC;
            GRANT CONNECT, TEMPORARY ON DATABASE {database} TO {login}"
        );
        server.execute("postgres", &close).unwrap();
    }
    let migrator = migrator(&server);
    migrator.run().await.unwrap().into_result().unwrap();
    migrator.verify().await.unwrap().into_result().unwrap();
    // The receipts would have expired since.
    let renew = "UPDATE orleans.receipt SET expires_at = expires_at + interval '100 years'";
    server.execute("acme", renew).unwrap();
    let archive = include_bytes!("../databases/acme.archive");
    story::check(&server, archive).await.unwrap();
}

#[tokio::test]
async fn the_same_program_works_on_new_databases() {
    let server = Postgres::start().unwrap();
    let migrator = migrator(&server).create(true).logins(true);
    migrator.run().await.unwrap().into_result().unwrap();
    let archive = story::tell(&server).await.unwrap();
    story::check(&server, &archive).await.unwrap();
}
