package keys

func unsupportedSections() []Section {
	return []Section{
		{ID: "refused", Settings: []Setting{
			{
				Const: "SASLPropertiesResolver", Key: Text("hadoop.security.saslproperties.resolver.class"), Support: Unsupported,
				Description: "Only Hadoop's `SaslPropertiesResolver` is accepted.",
			},
			{
				Const: "ImpersonationProvider", Key: Text("hadoop.security.impersonation.provider.class"), Support: Unsupported,
				Description: "Only Hadoop's `DefaultImpersonationProvider` is accepted.",
			},
			{
				Const: "SASLMechanism", Key: Text("hadoop.security.sasl.mechanism"), Support: Unsupported,
				Description: "Only `DIGEST-MD5` is accepted.",
			},
			{
				Const: "TokenAlgorithm", Key: Text("hadoop.security.secret-manager.key-generator.algorithm"), Support: Unsupported,
				Description: "Only `HmacSHA1` is accepted.",
			},
			{
				Const: "HTTPFilters", Key: List("hadoop.http.filter.initializers"), Support: Unsupported,
				Description: "Only Hadoop's own filters for authentication, the static user and cross-origin reads are accepted.",
			},
			{
				Const: "ApplicationHTTPSPolicy", Key: Text("yarn.resourcemanager.application-https.policy"), Support: Unsupported,
				Description: "Only `NONE` and `LENIENT` are accepted.",
			},
			{
				Const: "AuthorizationProvider", Key: Text("yarn.authorization-provider"), Support: Unsupported,
				Description: "Only Hadoop's `ConfiguredYarnAuthorizer` is accepted.",
			},
			{
				Const: "ConfigurationProvider", Key: Text("yarn.resourcemanager.configuration.provider-class"), Support: Unsupported,
				Description: "Only Hadoop's `LocalConfigurationProvider` is accepted.",
			},
		}},
		{ID: "refused-by-resourcemanager", Settings: []Setting{
			{
				Const: "ZKServerPrincipal", Key: Text("hadoop.zk.server.principal"), Support: Unsupported,
				Description: "SASL on ZooKeeper is not supported.",
			},
			{
				Const: "ZKPrincipal", Key: Text("hadoop.zk.kerberos.principal"), Support: Unsupported,
				Description: "SASL on ZooKeeper is not supported.",
			},
			{
				Const: "ZKKeytab", Key: Text("hadoop.zk.kerberos.keytab"), Support: Unsupported,
				Description: "SASL on ZooKeeper is not supported.",
			},
			{
				Const: "ZKTLS", Key: Bool("hadoop.zk.ssl.enabled"), Support: Unsupported,
				Description: "TLS on ZooKeeper is not supported.",
			},
			{
				Const: "RMZKTLS", Key: Bool("yarn.resourcemanager.zk-client-ssl.enabled"), Support: Unsupported,
				Description: "TLS on ZooKeeper is not supported.",
			},
			{
				Const: "CuratorElector", Key: Bool("yarn.resourcemanager.ha.curator-leader-elector.enabled"), Support: Unsupported,
				Description: "Curator's election is not supported.",
			},
		}},
		{ID: "refused-by-agent", Settings: []Setting{
			{
				Const: "AllowedRuntimes", Key: List("yarn.nodemanager.runtime.linux.allowed-runtimes"), Support: Unsupported,
				Description: "Docker and runC are not supported. Listing them stops an agent that runs containers as their users.",
			},
			{
				Const: "RuntimeType", Key: List("yarn.nodemanager.runtime.linux.type"), Support: Unsupported,
				Description: "Docker and runC are not supported. Naming one stops an agent that runs containers as their users.",
			},
			{
				Const: "JavaSandbox", Key: Text("yarn.nodemanager.runtime.linux.sandbox-mode"), Support: Unsupported,
				Description: "The Java sandbox is not supported.",
			},
			{
				Const: "ShuffleTLS", Key: Bool("mapreduce.shuffle.ssl.enabled"), Default: "false", Support: Unsupported,
				Description: "Encrypted shuffle is not supported.",
			},
		}},
		{ID: "warned", Settings: []Setting{
			{
				Const: "SchedulerClass", Key: Text("yarn.resourcemanager.scheduler.class"), Support: Unsupported,
				Description: "Only FairScheduler is supported. Leaving this unset gets the warning too, because Hadoop then runs CapacityScheduler.",
			},
			{
				Const: "NodeLabelsStore", Key: Text("yarn.node-labels.fs-store.root-dir"), Support: Unsupported,
				Description: "Labels are kept with the rest of the state. Those in Hadoop's store must be added again.",
			},
			{
				Const: "ReservationSystem", Key: Bool("yarn.resourcemanager.reservation-system.enable"), Support: Unsupported,
				Description: "There is no reservation system.",
			},
			{
				Const: "ResourceProfiles", Key: Bool("yarn.resourcemanager.resource-profiles.enabled"), Support: Unsupported,
				Description: "Resource profiles are refused.",
			},
			{
				Const: "PlacementConstraints", Key: Text("yarn.resourcemanager.placement-constraints.handler"), Support: Unsupported,
				Description: "Placement constraints are refused.",
			},
			{
				Const: "OpportunisticContainers", Key: Bool("yarn.resourcemanager.opportunistic-container-allocation.enabled"), Support: Unsupported,
				Description: "There are no opportunistic containers; every container is guaranteed.",
			},
			{
				Const: "DistributedScheduling", Key: Bool("yarn.nodemanager.distributed-scheduling.enabled"), Support: Unsupported,
				Description: "There is no distributed scheduling.",
			},
			{
				Const: "OpportunisticQueueLength", Key: Int("yarn.nodemanager.opportunistic-containers-max-queue-length"), Support: Unsupported,
				Description: "The agent does not queue opportunistic containers.",
			},
			{
				Const: "Federation", Key: Bool("yarn.federation.enabled"), Support: Unsupported,
				Description: "The ResourceManager does not join a federation.",
			},
			{
				Const: "AMRMProxy", Key: Bool("yarn.nodemanager.amrmproxy.enabled"), Support: Unsupported,
				Description: "The agent has no AMRM proxy.",
			},
			{
				Const: "TimelineService", Key: Bool("yarn.timeline-service.enabled"), Support: Unsupported,
				Description: "Nothing is published to the timeline service.",
			},
			{
				Const: "SystemMetricsPublisher", Key: Bool("yarn.system-metrics-publisher.enabled"), Support: Unsupported,
				Description: "Nothing is published to the timeline service.",
			},
			{
				Const: "SchedulerMonitor", Key: Bool("yarn.resourcemanager.scheduler.monitor.enable"), Support: Unsupported,
				Description: "Scheduling monitors are not run. For preemption, set `yarn.scheduler.fair.preemption`.",
			},
			{
				Const: "AMServiceProcessors", Key: List("yarn.resourcemanager.application-master-service.processors"), Support: Unsupported,
				Description: "The ResourceManager cannot load Java classes.",
			},
			{
				Const: "SubmissionPreprocessor", Key: Bool("yarn.resourcemanager.submission-preprocessor.enabled"), Support: Unsupported,
				Description: "Submissions are not rewritten.",
			},
			{
				Const: "TagBasedPlacement", Key: Bool("yarn.resourcemanager.application-tag-based-placement.enable"), Support: Unsupported,
				Description: "A `userid=` tag does not change an application's queue.",
			},
			{
				Const: "ProxyUserPrivileges", Key: Bool("yarn.resourcemanager.proxy-user-privileges.enabled"), Support: Unsupported,
				Description: "The ResourceManager fetches no HDFS tokens for applications.",
			},
			{
				Const: "HeartbeatScaling", Key: Bool("yarn.resourcemanager.nodemanagers.heartbeat-interval-scaling-enable"), Support: Unsupported,
				Description: "The heartbeat interval is fixed.",
			},
			{
				Const: "UntrackedNodeTimeout", Key: Millis("yarn.resourcemanager.node-removal-untracked.timeout-ms"), Support: Unsupported,
				Description: "The last 10,000 nodes to leave the cluster stay listed.",
			},
			{
				Const: "AMNodeBlacklisting", Key: Bool("yarn.resourcemanager.am-scheduling.node-blacklisting-enabled"), Support: Unsupported,
				Description: "This cannot be turned off. A new attempt always prefers nodes on which no earlier attempt failed.",
			},
			{
				Const: "NodeAttributesProvider", Key: Text("yarn.nodemanager.node-attributes.provider"), Support: Unsupported,
				Description: "Node attributes are not supported.",
			},
			{
				Const: "ResourcePlugins", Key: List("yarn.nodemanager.resource-plugins"), Support: Unsupported,
				Description: "Custom resources are counted, but they are not discovered or isolated.",
			},
			{
				Const: "AuxServicesManifest", Key: Bool("yarn.nodemanager.aux-services.manifest.enabled"), Support: Unsupported,
				Description: "A manifest of auxiliary services is not read.",
			},
			{
				Const: "ElasticMemory", Key: Bool("yarn.nodemanager.elastic-memory-control.enabled"), Support: Unsupported,
				Description: "Elastic memory control is not supported.",
			},
			{
				Const: "NUMAAwareness", Key: Bool("yarn.nodemanager.numa-awareness.enabled"), Support: Unsupported,
				Description: "Containers are not placed by NUMA node.",
			},
			{
				Const: "ContainerLogMonitor", Key: Bool("yarn.nodemanager.container-log-monitor.enable"), Support: Unsupported,
				Description: "The size of containers' logs is not limited.",
			},
			{
				Const: "LogRollInterval", Key: Seconds("yarn.nodemanager.log-aggregation.roll-monitoring-interval-seconds"), Default: "-1", Support: Unsupported,
				Description: "Logs are uploaded only when their application finishes.",
			},
		}},
	}
}
