use argentsea::migrate::{Migrator, scripts};
use argentsea::testing::Postgres;
use release_0_1::story;

const ROLES: &str = "CREATE ROLE orleans_reader; CREATE ROLE orleans_writer;
    CREATE ROLE orleans_client; CREATE ROLE orleans_reporter";

#[tokio::test]
async fn the_stored_databases_open_whole_after_a_migration() {
    let server = Postgres::start().unwrap();
    server.execute("postgres", ROLES).unwrap();
    for database in ["common", "tenant"] {
        server.create_database(database).unwrap();
        (server.execute_file(database, format!("databases/{database}.sql"))).unwrap();
    }
    let config = story::config(&server).unwrap();
    let migrator = Migrator::new(&config, scripts!());
    migrator.run().await.unwrap().into_result().unwrap();
    migrator.verify().await.unwrap().into_result().unwrap();
    story::check(config).await.unwrap();
}

#[tokio::test]
async fn the_same_program_works_on_new_databases() {
    let server = Postgres::start().unwrap();
    let config = story::config(&server).unwrap();
    let migrator = Migrator::new(&config, scripts!()).create(true);
    migrator.run().await.unwrap().into_result().unwrap();
    story::tell(config.clone()).await.unwrap();
    story::check(config).await.unwrap();
}
