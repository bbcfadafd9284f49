use super::{base, refusal};
use crate::config::{Config, StorageTarget};

fn providers(config: &Config) -> Vec<(&str, StorageTarget, bool)> {
    config.validate().unwrap();
    (config.storage().iter())
        .map(|one| (&*one.name, one.target.clone(), one.validate_keys))
        .collect()
}

fn common() -> StorageTarget {
    StorageTarget::Database("Common".into())
}

fn shard_set(name: &str) -> StorageTarget {
    StorageTarget::ShardSet(name.into())
}

#[test]
fn providers_come_from_their_sections_and_the_defaults() {
    let builder = base().toml(
        "PgShardSets = [{}, { ShardSetName = 'Archive', Shards = [] }]
        OrleansConfig.ClusterId = 'blue'
        OrleansData = { ShardSetKey = 'Archive', ValidateGrainKeys = false, MaxRefreshInterval = '00:01:30' }
        Orleans.Clustering.ProviderType = 'Anything'
        [Orleans.GrainStorage]
        Cache = { ProviderType = 'Memory', NumStorageGrains = 1 }
        Common.ProviderType = 'ArgentSeaPgDb'
        Old.ProviderType = 'ArgentSeaPg'
        Tenant = { ProviderType = 'ArgentSeaPg', ShardSetKey = 'Default', ValidateGrainKeys = true }",
    );
    let config = builder.build().unwrap();
    assert_eq!(
        providers(&config),
        [
            ("Common", common(), false),
            ("Old", shard_set("Archive"), false),
            ("Tenant", shard_set("Default"), true)
        ]
    );
    let cluster = config.cluster();
    assert_eq!(
        [&cluster.cluster_id, &cluster.service_id],
        ["blue", "default"]
    );
    assert_eq!(cluster.gateway_refresh_interval.as_secs(), 90);
    assert!(
        config
            .warnings()
            .any(|warning| warning.contains("Cache: is ignored"))
    );
}

#[test]
fn code_adds_and_replaces_providers() {
    let config = (base()
        .set("Orleans:GrainStorage:Tenant:ProviderType", "ArgentSeaSqlDb")
        .build()
        .unwrap())
    .with_shard_storage("Tenant", "Default")
    .with_database_storage("Common")
    .without_key_validation("Common");
    assert_eq!(
        providers(&config),
        [
            ("Tenant", shard_set("Default"), true),
            ("Common", common(), false)
        ]
    );

    let problem = |config: Config| config.validate().unwrap_err().to_string();
    assert_eq!(
        problem(config.clone().with_shard_storage("Tenant", "Defualt")),
        "the storage provider Tenant: there is no shard set Defualt; did you mean Default?"
    );
    assert!(
        problem(config.without_key_validation("Absent")).contains("no storage provider Absent")
    );
}

#[test]
fn mistaken_providers_stop_the_start() {
    for (provider, problem) in [
        (
            "ProviderType = 'ArgentSea'",
            "retired: use ArgentSeaPg or ArgentSeaSql for a shard set",
        ),
        (
            "ProviderType = 'ArgentSeaPostgres'",
            "unknown provider type",
        ),
        ("ProviderType = 'AgentSeaPg'", "did you mean ArgentSeaPg?"),
        ("ProviderTyp = 'ArgentSeaPg'", "did you mean ProviderType?"),
        ("ShardSetKey = 'Default'", "has no ProviderType"),
        (
            "ProviderType = 'ArgentSeaSql'",
            "for SQL Server, but the shard set Default is on PostgreSQL",
        ),
        (
            "ProviderType = 'ArgentSeaPg', ShardSetKey = 'X'",
            "ShardSetKey: there is no shard set X",
        ),
        (
            "ProviderType = 'ArgentSeaPgDb'",
            "there is no database Users",
        ),
        (
            "ProviderType = 'ArgentSeaPgDb', DatabaseKey = 'Common'",
            "but Users uses Common",
        ),
    ] {
        let message =
            refusal(base().toml(format!("Orleans.GrainStorage.Users = {{ {provider} }}")));
        assert!(
            message.starts_with("TOML text:1: Orleans:GrainStorage:Users"),
            "{message}"
        );
        assert!(message.contains(problem), "{message}");
    }
}
