use super::{base, refusal};

#[test]
fn clustering_and_reminders_follow_their_providers_or_the_defaults() {
    let plain = base().build().unwrap();
    let cluster = plain.cluster();
    assert_eq!(cluster.membership_database, "Common");
    assert_eq!(cluster.reminder_shard_set, "Default");

    let builder = base().toml(
        "PgDbConnections = [{}, { DatabaseKey = 'Silos', Database = 'silos' }]
        PgShardSets = [{}, { ShardSetName = 'Timers', Shards = [] }]
        OrleansData = { GatewayListQuery = 'ws.near_v1', MaxRefreshInterval = '00:00:09' }
        Orleans.Clustering = { ProviderType = 'ArgentSeaPgDb', DatabaseKey = 'Silos', MaxRefreshInterval = '00:00:05' }
        Orleans.Reminders = { ProviderType = 'ArgentSeaPg', ShardSetKey = 'Timers', MinimumReminderPeriod = '00:00:02' }",
    );
    let config = builder.build().unwrap();
    config.validate().unwrap();
    let cluster = config.cluster();
    assert_eq!(cluster.membership_database, "Silos");
    assert_eq!(cluster.reminder_shard_set, "Timers");
    assert_eq!(cluster.shard_set, "Default");
    assert_eq!(cluster.gateway_list_query.as_deref(), Some("ws.near_v1"));
    assert_eq!(cluster.gateway_refresh_interval.as_secs(), 5);
    assert_eq!(cluster.minimum_reminder_period.as_secs(), 2);
}

#[test]
fn another_librarys_provider_is_passed_over() {
    let builder = base().toml("Orleans.Reminders = { ProviderType = 'Redis', ServiceKey = 'r' }");
    let config = builder.build().unwrap();
    let warnings = Vec::from_iter(config.warnings()).concat();
    assert!(warnings.contains("Reminders: is ignored"), "{warnings}");
}

#[test]
fn mistaken_providers_stop_the_start() {
    for (setting, problem) in [
        ("Clustering.ProviderType = 'ArgentSea'", "is retired"),
        ("Clustering.ProviderType = 'ArgentSeaSql'", "for SQL Server"),
        ("Clustering.DatabaseKey = 'Comon'", "did you mean Common?"),
        ("Clustering.DatabaseKy = 'Common'", "mean DatabaseKey?"),
        ("Clustering.GatewayListQuery = 'SELECT a.b'", "schema.name"),
        ("Reminders.ProviderType = 'ArgentSeaPgDb'", "in a shard set"),
        ("Reminders.ProviderType = 'ArgentSeaSql'", "for SQL Server"),
        ("Reminders.ShardSetKey = 'X'", "there is no shard set X"),
        ("Reminders.MinimumReminderPeriod = '00:00:00'", "00:00:01"),
    ] {
        let message = refusal(base().toml(format!("Orleans.{setting}")));
        assert!(message.contains(problem), "{message}");
    }
}
