# What the API server accepts, for Kubernetes 1.34 and Karpenter 1.14. `review` checks changed manifests against it.
#
# A schema is one of:
#   text, boolean, integer, number, any   a value of that type
#   1..100, 0..                           an integer in a range
#   A|B, A                                one of some words; a leading | also allows the empty text
#   [Schema], [Schema, 50]                a list, perhaps with its greatest length
#   {each: Schema}                        a mapping with any keys
#   {name!: Schema, other: Schema}        a mapping with these fields and no others; ! marks a required one
#   a name from `patterns` or `types`     libsim/src/io/validation has further rules for some of those names

kinds:
  karpenter.sh/v1 NodePool: {spec!: NodePoolSpec}
  karpenter.k8s.aws/v1 EC2NodeClass: {spec: ClassSpec}
  karpenter.sh/v1alpha1 NodeOverlay: {spec!: OverlaySpec}
  apps/v1 Deployment: {spec!: DeploymentSpec}
  apps/v1 StatefulSet: {spec!: StatefulSetSpec}
  apps/v1 DaemonSet: {spec!: DaemonSetSpec}
  batch/v1 Job: {spec!: JobSpec}
  batch/v1 CronJob: {spec!: CronJobSpec}
  v1 Pod: {spec!: PodSpec}
  v1 PersistentVolumeClaim: {spec!: ClaimSpec}
  v1 ResourceQuota: {spec: {hard: {each: Quantity}, scopes: [text], scopeSelector: any}}
  v1 LimitRange:
    spec:
      limits:
        - {type!: text, min: Amounts, max: Amounts, default: Amounts, defaultRequest: Amounts, maxLimitRequestRatio: Amounts}
  policy/v1 PodDisruptionBudget: {spec: BudgetSpec}
  autoscaling/v2 HorizontalPodAutoscaler: {spec!: ScalerSpec}
  scheduling.k8s.io/v1 PriorityClass:
    {value: -2147483648..1000000000, globalDefault: boolean, description: text, preemptionPolicy: Never|PreemptLowerPriority}
  storage.k8s.io/v1 StorageClass:
    provisioner!: Provisioner
    parameters: {each: text}
    reclaimPolicy: Delete|Retain
    mountOptions: [text]
    allowVolumeExpansion: boolean
    volumeBindingMode: Immediate|WaitForFirstConsumer
    allowedTopologies: [{matchLabelExpressions: [{key!: NodeLabel, values!: [text]}]}]

# The versions of these kinds that are served too, and have no schema here.
unchecked:
  - autoscaling/v1 HorizontalPodAutoscaler

# The versions of these kinds that are no longer served.
removed:
  - extensions/v1beta1 Deployment
  - extensions/v1beta1 DaemonSet
  - apps/v1beta1 Deployment
  - apps/v1beta2 Deployment
  - apps/v1beta1 StatefulSet
  - apps/v1beta2 StatefulSet
  - apps/v1beta2 DaemonSet
  - batch/v1beta1 CronJob
  - policy/v1beta1 PodDisruptionBudget
  - autoscaling/v2beta1 HorizontalPodAutoscaler
  - autoscaling/v2beta2 HorizontalPodAutoscaler
  - karpenter.sh/v1beta1 NodePool
  - karpenter.k8s.aws/v1beta1 EC2NodeClass
  - karpenter.sh/v1alpha5 Provisioner
  - karpenter.k8s.aws/v1alpha1 AWSNodeTemplate

# Each has the expression that a whole text must match, and what to write otherwise. A third entry lets it be a number.
patterns:
  Filled: &filled ['(?s).+', 'some text']
  Name: ['[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*', 'lower-case letters, digits, dashes and dots']
  ShortName: ['[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?', 'up to 63 lower-case letters, digits and dashes']
  LabelKey: &key ['([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*/)?[[:alnum:]]([\w.-]*[[:alnum:]])?', 'a key like example.com/team']
  NodeLabel: *key
  SpreadKey: *filled
  PathSegment: ['[^/%]+', 'a name']
  Provisioner: ['([[:alnum:].-]+/)?[[:alnum:]]([\w.-]*[[:alnum:]])?', 'a name like ebs.csi.aws.com']
  TolerationKey: ['(([a-z0-9.-]+/)?[[:alnum:]]([\w.-]*[[:alnum:]])?)?', 'a key like example.com/team']
  ServiceName: ['([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)?', 'up to 63 lower-case letters, digits and dashes']
  LabelValue: ['([[:alnum:]]([\w.-]{0,61}[[:alnum:]])?)?', 'up to 63 letters, digits, dashes, dots and underscores']
  Quantity: ['[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?', 'a quantity like 500m, 4 or 16Gi', number]
  QuantityOrInteger: ['[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?', 'a quantity like 4 or 16Gi', integer]
  QuantityText: ['\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?', 'a quantity like 500m or 1Gi']
  CountOrPercent: ['\d+%', 'a number without quotes, or a percentage like 25%', integer]
  Span: ['(\d+[smh])+', 'a duration in h, m and s, like 1h30m']
  SpanOrNever: ['(\d+[smh])+|Never', 'a duration in h, m and s, like 1h30m, or Never']
  BudgetSpan: ['(\d+[hm]|\d+h\d+m)(0s)?', 'a duration in h and m, like 8h or 1h30m']
  BudgetNodes: ['\d+|(\d\d?|100)%', 'a count or a percentage up to 100%']
  Schedule: ['@(annually|yearly|monthly|weekly|daily|midnight|hourly).*|(.+\s){4}.+', 'a cron schedule of five fields']
  Alias: ['(al2|al2023|bottlerocket)@.+|windows20(19|22|25)@latest', 'a family and a release, like al2023@v20260601']
  ImageId: ['.*ami-[0-9a-z].*', 'an id like ami-0123abcd']
  SubnetId: ['.*subnet-[0-9a-z].*', 'an id like subnet-0123abcd']
  SecurityGroupId: ['.*sg-[0-9a-z].*', 'an id like sg-0123abcd']
  ReservationId: ['cr-[0-9a-z]+', 'an id like cr-0123abcd']
  PlacementGroupId: ['pg-[0-9a-z]+', 'an id like pg-0123abcd']
  AccountId: ['\d{12}', 'twelve digits']
  DiskSize: ['[1-9]\d{0,4}Gi?|[1-9]\d?Ti?', 'a size in Gi, G, Ti or T, like 100Gi']
  Threshold: ['|(\d\d?(\.\d\d?)?|100(\.00?)?)%|[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?', 'a percentage or a quantity']
  Price: ['\d+(\.\d+)?', 'a price like 0.25']
  PriceChange: ['[+-]\d*\.?\d+|\+\d*\.?\d+%|-\d\d?(\.\d+)?%|-100%', 'a change with its sign, like -20% or +0.5']

types:
  Amounts: {each: Quantity}
  Labels: {each: LabelValue}
  Metadata:
    name: text
    generateName: text
    namespace: ShortName
    labels: Labels
    annotations: {each: text}
    finalizers: [text]
    ownerReferences: any
    managedFields: any
    uid: text
    resourceVersion: text
    generation: integer
    creationTimestamp: text
    deletionTimestamp: text
    deletionGracePeriodSeconds: integer
    selfLink: text

  # Karpenter
  NodePoolSpec:
    template!: {metadata: {labels: PoolLabels, annotations: {each: text}}, spec!: NodeSpec}
    disruption:
      consolidationPolicy: WhenEmpty|WhenEmptyOrUnderutilized|Balanced
      consolidateAfter: SpanOrNever
      budgets: [NodeBudget, 50]
    limits: {each: QuantityOrInteger}
    weight: 1..100
    replicas: 0..
  PoolLabels: {each: LabelValue}
  NodeSpec:
    nodeClassRef!: {group!: Filled, kind!: Filled, name!: Filled}
    requirements!: [PoolRequirement, 100]
    taints: [Taint]
    startupTaints: [Taint]
    expireAfter: SpanOrNever
    terminationGracePeriod: Span
  PoolRequirement: {key!: LabelKey, operator!: In|NotIn|Exists|DoesNotExist|Gt|Lt|Gte|Lte, values: [text], minValues: 1..50}
  Taint: {key!: LabelKey, value: LabelKey, effect!: NoSchedule|PreferNoSchedule|NoExecute, timeAdded: text}
  NodeBudget: {nodes: BudgetNodes, reasons: [Underutilized|Empty|Drifted, 50], schedule: Schedule, duration: BudgetSpan}
  OverlaySpec:
    requirements!: [OverlayRequirement, 100]
    price: Price
    priceAdjustment: PriceChange
    capacity: {each: QuantityOrInteger}
    weight: 1..10000
  OverlayRequirement: {key!: LabelKey, operator!: In|NotIn|Exists|DoesNotExist|Gt|Lt|Gte|Lte, values: [text]}
  ClassSpec:
    amiFamily: AL2|AL2023|Bottlerocket|Custom|Windows2019|Windows2022|Windows2025
    amiSelectorTerms!: [{alias: Alias, id: ImageId, name: text, owner: text, ssmParameter: text, tags: TagFilter}, 30]
    subnetSelectorTerms!: [{id: SubnetId, tags: TagFilter}, 30]
    securityGroupSelectorTerms!: [{id: SecurityGroupId, name: text, tags: TagFilter}, 30]
    capacityReservationSelectorTerms:
      [{id: ReservationId, ownerID: AccountId, instanceMatchCriteria: open|targeted, tags: TagFilter}, 30]
    placementGroupSelector: {id: PlacementGroupId, name: Filled}
    role: Filled
    instanceProfile: Filled
    userData: text
    context: text
    tags: {each: text}
    kubelet: Kubelet
    blockDeviceMappings: [{deviceName: text, rootVolume: boolean, ebs: Ebs}, 50]
    instanceStorePolicy: RAID0
    associatePublicIPAddress: boolean
    detailedMonitoring: boolean
    ipPrefixCount: 0..
    metadataOptions:
      httpEndpoint: enabled|disabled
      httpProtocolIPv6: enabled|disabled
      httpPutResponseHopLimit: 1..64
      httpTokens: required|optional
    networkInterfaces: [{deviceIndex!: 0.., networkCardIndex!: 0.., interfaceType!: interface|efa-only}, 150]
    connectionTracking: {tcpEstablishedTimeout: 60..432000, udpStreamTimeout: 60..180, udpTimeout: 30..60}
    cpuOptions: {nestedVirtualization: enabled|disabled}
  TagFilter: {each: Filled}
  Ebs:
    volumeSize: DiskSize
    volumeType: standard|io1|io2|gp2|gp3|sc1|st1
    iops: integer
    throughput: integer
    encrypted: boolean
    kmsKeyID: text
    deleteOnTermination: boolean
    snapshotID: text
    volumeInitializationRate: 100..300
  Kubelet:
    maxPods: 0..
    podsPerCore: 0..
    kubeReserved: Reserved
    systemReserved: Reserved
    evictionHard: Thresholds
    evictionSoft: Thresholds
    evictionSoftGracePeriod: GracePeriods
    evictionMaxPodGracePeriod: integer
    imageGCHighThresholdPercent: 0..100
    imageGCLowThresholdPercent: 0..100
    clusterDNS: [text]
    cpuCFSQuota: boolean
  Reserved: {cpu: QuantityText, memory: QuantityText, ephemeral-storage: QuantityText, pid: QuantityText}
  Thresholds:
    memory.available: Threshold
    nodefs.available: Threshold
    nodefs.inodesFree: Threshold
    imagefs.available: Threshold
    imagefs.inodesFree: Threshold
    pid.available: Threshold
  GracePeriods:
    memory.available: text
    nodefs.available: text
    nodefs.inodesFree: text
    imagefs.available: text
    imagefs.inodesFree: text
    pid.available: text

  # Workloads
  DeploymentSpec:
    <<: &controller {selector!: Selector, template!: Template, minReadySeconds: 0.., revisionHistoryLimit: 0..}
    replicas: 0..
    strategy: Strategy
    paused: boolean
    progressDeadlineSeconds: 0..
  Strategy: {type: '|RollingUpdate|Recreate', rollingUpdate: Pace}
  Pace: {maxSurge: CountOrPercent, maxUnavailable: CountOrPercent}
  StatefulSetSpec:
    <<: *controller
    replicas: 0..
    serviceName: ServiceName
    podManagementPolicy: '|OrderedReady|Parallel'
    updateStrategy: {type: '|RollingUpdate|OnDelete', rollingUpdate: {partition: 0.., maxUnavailable: CountOrPercent}}
    volumeClaimTemplates: [ClaimTemplate]
    persistentVolumeClaimRetentionPolicy: {whenDeleted: '|Retain|Delete', whenScaled: '|Retain|Delete'}
    ordinals: {start: 0..}
  ClaimTemplate: {apiVersion: text, kind: text, metadata: Metadata, spec!: ClaimSpec, status: any}
  DaemonSetSpec:
    <<: *controller
    updateStrategy: {type: '|RollingUpdate|OnDelete', rollingUpdate: Pace}
  JobSpec:
    template!: Template
    selector: Selector
    manualSelector: boolean
    parallelism: 0..
    completions: 0..
    completionMode: NonIndexed|Indexed
    suspend: boolean
    backoffLimit: 0..
    backoffLimitPerIndex: 0..
    maxFailedIndexes: 0..
    activeDeadlineSeconds: 0..
    ttlSecondsAfterFinished: 0..
    podFailurePolicy: any
    podReplacementPolicy: Failed|TerminatingOrFailed
    successPolicy: any
    managedBy: text
  CronJobSpec:
    schedule!: text
    timeZone: text
    concurrencyPolicy: '|Allow|Forbid|Replace'
    suspend: boolean
    startingDeadlineSeconds: 0..
    successfulJobsHistoryLimit: 0..
    failedJobsHistoryLimit: 0..
    jobTemplate!: {metadata: Metadata, spec!: JobSpec}
  Selector: {matchLabels: Labels, matchExpressions: [Expression]}
  Expression: {key!: LabelKey, operator!: In|NotIn|Exists|DoesNotExist, values: [LabelValue]}
  Template: {metadata: Metadata, spec!: PodSpec}
  PodSpec:
    containers!: [Container]
    initContainers: [Container]
    ephemeralContainers: any
    volumes: [any]
    resources: Resources
    resourceClaims: any
    overhead: Amounts
    nodeName: text
    nodeSelector: NodeSelector
    affinity: {nodeAffinity: NodeAffinity, podAffinity: PodAffinity, podAntiAffinity: PodAffinity}
    tolerations: [Toleration]
    topologySpreadConstraints: [Spread]
    schedulerName: text
    schedulingGates: [{name!: text}]
    priority: integer
    priorityClassName: text
    preemptionPolicy: Never|PreemptLowerPriority
    runtimeClassName: text
    restartPolicy: '|Always|OnFailure|Never'
    terminationGracePeriodSeconds: integer
    activeDeadlineSeconds: 1..
    serviceAccountName: text
    serviceAccount: text
    automountServiceAccountToken: boolean
    imagePullSecrets: [{name: text}]
    securityContext: any
    hostNetwork: boolean
    hostPID: boolean
    hostIPC: boolean
    hostUsers: boolean
    hostAliases: any
    hostname: text
    hostnameOverride: text
    subdomain: text
    setHostnameAsFQDN: boolean
    shareProcessNamespace: boolean
    dnsPolicy: '|ClusterFirst|ClusterFirstWithHostNet|Default|None'
    dnsConfig: any
    enableServiceLinks: boolean
    readinessGates: any
    os: {name!: linux|windows}
  Container:
    name!: ShortName
    image: text
    imagePullPolicy: '|Always|IfNotPresent|Never'
    command: [text]
    args: [text]
    workingDir: text
    env: [{name!: Filled, value: text, valueFrom: any}]
    envFrom: any
    ports: [{containerPort!: 1..65535, hostPort: 0..65535, hostIP: text, name: text, protocol: '|TCP|UDP|SCTP'}]
    resources: Resources
    resizePolicy: any
    restartPolicy: text
    restartPolicyRules: any
    volumeMounts:
      - {name!: text, mountPath!: text, subPath: text, subPathExpr: text, readOnly: boolean, recursiveReadOnly: text, mountPropagation: text}
    volumeDevices: any
    livenessProbe: Probe
    readinessProbe: Probe
    startupProbe: Probe
    lifecycle: any
    securityContext: any
    terminationMessagePath: text
    terminationMessagePolicy: text
    stdin: boolean
    stdinOnce: boolean
    tty: boolean
  Probe:
    exec: any
    httpGet: any
    tcpSocket: any
    grpc: any
    initialDelaySeconds: 0..
    periodSeconds: 0..
    timeoutSeconds: 0..
    successThreshold: 0..
    failureThreshold: 0..
    terminationGracePeriodSeconds: 1..
  Resources: {requests: Amounts, limits: Amounts, claims: any}
  NodeSelector: {each: LabelValue}
  NodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms!: [NodeTerm]}
    preferredDuringSchedulingIgnoredDuringExecution: [{weight!: 1..100, preference: NodeTerm}]
  NodeTerm: {matchExpressions: [NodeExpression], matchFields: any}
  NodeExpression: {key!: NodeLabel, operator!: In|NotIn|Exists|DoesNotExist|Gt|Lt, values: [LabelValue]}
  PodAffinity:
    requiredDuringSchedulingIgnoredDuringExecution: [PodTerm]
    preferredDuringSchedulingIgnoredDuringExecution: [{weight!: 1..100, podAffinityTerm!: PodTerm}]
  PodTerm:
    topologyKey!: NodeLabel
    labelSelector: Selector
    namespaces: [text]
    namespaceSelector: Selector
    matchLabelKeys: [text]
    mismatchLabelKeys: [text]
  Toleration:
    {key: TolerationKey, operator: '|Exists|Equal', value: LabelValue, effect: '|NoSchedule|PreferNoSchedule|NoExecute', tolerationSeconds: integer}
  Spread:
    maxSkew!: 1..
    topologyKey!: SpreadKey
    whenUnsatisfiable!: DoNotSchedule|ScheduleAnyway
    labelSelector: Selector
    minDomains: 1..
    matchLabelKeys: [text]
    nodeAffinityPolicy: Honor|Ignore
    nodeTaintsPolicy: Honor|Ignore
  ClaimSpec:
    accessModes!: [ReadWriteOnce|ReadOnlyMany|ReadWriteMany|ReadWriteOncePod]
    resources!: {requests!: Amounts, limits: Amounts}
    storageClassName: text
    volumeName: text
    volumeMode: Filesystem|Block
    volumeAttributesClassName: text
    selector: Selector
    dataSource: any
    dataSourceRef: any

  # Policies
  BudgetSpec:
    selector: Selector
    minAvailable: CountOrPercent
    maxUnavailable: CountOrPercent
    unhealthyPodEvictionPolicy: IfHealthyBudget|AlwaysAllow
  ScalerSpec:
    scaleTargetRef!: Reference
    minReplicas: 1..
    maxReplicas!: 1..
    metrics: [Metric]
    behavior: {scaleUp: ScalingRules, scaleDown: ScalingRules}
  Reference: {apiVersion: text, kind!: PathSegment, name!: PathSegment}
  Metric:
    type!: Resource|ContainerResource|Pods|Object|External
    resource: {name!: Filled, target!: MetricTarget}
    containerResource: {name!: Filled, container!: ShortName, target!: MetricTarget}
    pods: &named {metric!: {name!: Filled, selector: Selector}, target!: MetricTarget}
    external: *named
    object: {<<: *named, describedObject!: Reference}
  MetricTarget: {type!: Utilization|Value|AverageValue, averageUtilization: 1.., averageValue: Quantity, value: Quantity}
  ScalingRules:
    stabilizationWindowSeconds: 0..3600
    selectPolicy: Max|Min|Disabled
    tolerance: Quantity
    policies: [{type!: Pods|Percent, value!: 1.., periodSeconds!: 1..1800}]
