//! What each kind of sharded server allows.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::library::{Version, Words};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Target {
    /// Redis Cluster, MemoryDB, and managed services with the OSS Cluster API
    #[default]
    RedisCluster,
    /// Valkey in cluster mode
    ValkeyCluster,
    /// Redis Software, Redis Cloud or Azure Enterprise behind their proxy
    RedisEnterprise,
    /// Amazon ElastiCache Serverless
    ElasticacheServerless,
    /// Alibaba Cloud Tair in proxy mode
    TairProxy,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", default)]
pub(crate) struct Server {
    pub(crate) title: String,
    /// Commands that work across slots.
    pub(crate) allows: Words,
    /// Commands that fail whatever their keys.
    pub(crate) refuses: Words,
    /// Whether a transaction may span slots, as long as each command in it does not.
    pub(crate) splits_transactions: bool,
    /// Whether one endpoint hides the shards, so that a standalone client is the right one.
    pub(crate) proxied: bool,
    pub(crate) databases: Databases,
    pub(crate) scripts_need_a_key: bool,
    /// Whether `SORT` takes a pattern that stays in the key's slot.
    #[serde(skip)]
    pub(crate) sorts_by_tagged_pattern: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Databases {
    #[default]
    None,
    /// Only if the server is configured for them.
    Optional,
    Supported,
}

impl Server {
    pub(super) fn of(target: Target, version: Option<&Version>) -> Self {
        let mut all: BTreeMap<Target, Self> =
            toml::from_str(include_str!("../../tables/targets.toml")).expect("the table is tested");
        let mut server = all.remove(&target).expect("the table is tested");
        let is_before = |first| version.is_some_and(|version| *version < Version(first));
        server.sorts_by_tagged_pattern = !is_before([7, 4, 0]);
        if server.databases == Databases::Optional && is_before([9, 0, 0]) {
            server.databases = Databases::None;
        }
        server
    }
}
