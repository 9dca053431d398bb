# Changes to the manifests of base/ or groups/, and what `review` must say of each. The labels are model-labelled.
#
#   fails    the rule of an error that must be among the findings; a change without one must pass
#   warns    the rule of a warning that must be among them
#   before   edits that base and head share
#   edits    each is [file, old text, new text]. Without the texts the file is deleted; with no old text, added to
#   seen in  a public report or commit with a change of this kind, where one was read
#   confirm  bench/fidelity/confirm_reviews.py plays it on the real controllers

# Harmful
- name: the only NodePool is pruned
  edits: [[pool.yaml]]
  fails: PodsPending
  seen in: kubernetes-sigs/karpenter#2386
  confirm: true
- name: the EC2NodeClass is pruned
  edits: [[class.yaml]]
  fails: PoolUnusable
  seen in: aws/karpenter-provider-aws#6462
- name: the class is renamed and its pool is not told
  edits: [[class.yaml, 'name: default', 'name: al2023']]
  fails: PoolUnusable
- name: a v1beta1 policy name in a v1 pool
  edits: [[pool.yaml, WhenEmptyOrUnderutilized, WhenUnderutilized]]
  fails: Rejected
  seen in: kubernetes-sigs/karpenter#1587
- name: consolidateAfter is dropped
  edits: [[pool.yaml, "    consolidateAfter: 1m\n", '']]
  fails: Rejected
  seen in: luminartech/helm-charts-public#380
- name: a budget's nodes are a number
  edits: [[pool.yaml, "  limits:", "    budgets: [{nodes: 0, schedule: 0 9 * * mon-fri, duration: 8h}]\n  limits:"]]
  fails: Rejected
  seen in: kubernetes-sigs/karpenter#1066
- name: disruption is indented under the template
  edits: [[pool.yaml, "  disruption:\n    consolidationPolicy: WhenEmptyOrUnderutilized\n    consolidateAfter: 1m\n",
           "    disruption: {consolidationPolicy: WhenEmpty, consolidateAfter: 10m}\n"]]
  fails: UnknownField
  seen in: aws/karpenter-provider-aws#5938
- name: a label of Karpenter's is misspelt
  edits: [[pool.yaml, instance-category, instance-catagory]]
  fails: Rejected
- name: a label's domain is misspelt
  edits: [[pool.yaml, karpenter.k8s.aws/instance-cpu, karpenter.k8s.aw/instance-cpu]]
  fails: MisspeltLabel
- name: the capacity type is written as EKS writes it
  edits: [[pool.yaml, '[on-demand]', '[ON_DEMAND]']]
  fails: Misconfigured
- name: a new AMI beside a budget that allows no eviction
  before: [[db.yaml, 'minAvailable: 2', 'minAvailable: 3']]
  edits: [[class.yaml, v20260601, v20260801]]
  fails: RollBlocked
  seen in: keikoproj/upgrade-manager#122
- name: a new node label beside do-not-disrupt
  before: [[db.yaml, "      labels: {app: db}\n", "      labels: {app: db}\n      annotations: {karpenter.sh/do-not-disrupt: 'true'}\n"]]
  edits: [[pool.yaml, "  template:\n", "  template:\n    metadata: {labels: {team: shop}}\n"]]
  fails: RollBlocked
  confirm: true
- name: the pool gets a taint that nothing tolerates
  edits: [[pool.yaml, "      requirements:\n", "      taints: [{key: dedicated, value: batch, effect: NoSchedule}]\n      requirements:\n"]]
  fails: RollBlocked
  confirm: true
- name: a zone that has a volume is dropped
  edits: [[pool.yaml, "      requirements:\n", "      requirements:\n        - {key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a, us-east-1b]}\n"]]
  fails: RollBlocked
- name: the pool's limit goes below what runs
  edits: [[pool.yaml, 'cpu: 100', 'cpu: 8']]
  fails: PodsIrreplaceable
- name: the requirements leave no instance type
  edits: [[pool.yaml, '[c, m, r]', '[t]']]
  fails: PoolUnusable
- name: a request outgrows every node
  edits: [[web.yaml, 'cpu: 800m', 'cpu: 8']]
  fails: PodsPending
  confirm: true
- name: a CronJob outgrows every node
  edits: [[report.yaml, 'memory: 4Gi', 'memory: 64Gi']]
  fails: PodsIrreplaceable
- name: a selector for a pool that does not exist
  edits: [[web.yaml, "      containers:\n", "      nodeSelector: {karpenter.sh/nodepool: web}\n      containers:\n"]]
  fails: PodsPending
- name: a Deployment's selector is changed
  edits: [[web.yaml, "  selector: {matchLabels: {app: web}}\n  template:\n    metadata:\n      labels: {app: web}",
           "  selector: {matchLabels: {app: web, tier: front}}\n  template:\n    metadata:\n      labels: {app: web, tier: front}"]]
  fails: Rejected
- name: a StatefulSet's volume is enlarged in its template
  edits: [[db.yaml, 50Gi, 100Gi]]
  fails: Rejected
- name: replicas are lowered to the budget's minimum
  edits: [[db.yaml, 'replicas: 3', 'replicas: 2']]
  fails: EvictionsForbidden
  seen in: ministryofjustice/cloud-platform#3929
- name: a quota below what the namespace runs
  edits: [[web.yaml, null, "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: cap, namespace: shop}, spec: {hard: {requests.cpu: '5'}}}\n"]]
  fails: PodsIrreplaceable
- name: a PriorityClass in use is pruned
  before:
    - [priority.yaml, null, "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}\n"]
    - [web.yaml, '      containers:', "      priorityClassName: high\n      containers:"]
  edits: [[priority.yaml]]
  fails: ClassMissing
- name: the class of Linux pods gets a Windows AMI
  edits: [[class.yaml, al2023@v20260601, windows2022@latest]]
  fails: PodsOnWindows
- name: a group's upgrade beside a budget that allows no eviction
  folder: groups
  before: [[web.yaml, 'maxUnavailable: 2', 'maxUnavailable: 0']]
  edits: [[cluster.yaml, '"1.33"', '"1.34"']]
  fails: RollBlocked
  seen in: aws/containers-roadmap#1282
- name: an upgrade skips a version
  folder: groups
  edits: [[cluster.yaml, '"1.33"', '"1.35"']]
  fails: Rejected
- name: the only group is deleted
  folder: groups
  edits: [[cluster.yaml]]
  fails: PodsPending

# Harmless
- name: a comment is added, and values are reordered
  edits: [[pool.yaml, "spec:\n  template:", "# Owned by the platform team.\nspec:\n  template:"], [pool.yaml, '[c, m, r]', '[r, c, m]']]
- name: only Nitro instances are allowed
  seen in: Smana/cloud-native-ref@b78e9156
  edits: [[pool.yaml, "      requirements:\n", "      requirements:\n        - {key: karpenter.k8s.aws/instance-hypervisor, operator: In, values: [nitro]}\n"]]
- name: the defaults are spelt out
  edits: [[pool.yaml, "      requirements:\n", "      expireAfter: 720h\n      requirements:\n"],
          [class.yaml, "  role: node\n", "  role: node\n  metadataOptions: {httpTokens: required, httpPutResponseHopLimit: 1}\n"]]
- name: the pool's limit is raised
  edits: [[pool.yaml, 'cpu: 100', 'cpu: 500']]
  confirm: true
- name: the pool's limit is lowered, and leaves room
  edits: [[pool.yaml, 'cpu: 100', 'cpu: 60']]
- name: a new AMI
  seen in: Smana/cloud-native-ref@b29bab9f
  edits: [[class.yaml, v20260601, v20260801]]
- name: a new node label
  edits: [[pool.yaml, "  template:\n", "  template:\n    metadata: {labels: {team: shop}}\n"]]
  confirm: true
- name: a larger root volume
  edits: [[class.yaml, "  role: node\n", "  role: node\n  blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 100Gi, volumeType: gp3}}]\n"]]
- name: new user data and tags
  seen in: Smana/cloud-native-ref@85d87048
  edits: [[class.yaml, "  role: node\n", "  role: node\n  tags: {team: shop}\n  userData: echo ready\n"]]
- name: a new AMI that may roll only at weekends
  before: [[pool.yaml, "  limits:", "    budgets: [{nodes: '0', reasons: [Drifted], schedule: 0 0 * * mon, duration: 120h}, {nodes: 10%}]\n  limits:"]]
  edits: [[class.yaml, v20260601, v20260801]]
- name: a new AMI beside do-not-disrupt and a grace period
  before: [[db.yaml, "      labels: {app: db}\n", "      labels: {app: db}\n      annotations: {karpenter.sh/do-not-disrupt: 'true'}\n"],
           [pool.yaml, "      requirements:\n", "      terminationGracePeriod: 48h\n      requirements:\n"]]
  edits: [[class.yaml, v20260601, v20260801]]
  warns: PodsForcedOut
- name: more sizes are allowed
  edits: [[pool.yaml, 'In, values: ["4"]', 'In, values: ["4", "8"]']]
- name: an old generation is dropped
  edits: [[pool.yaml, 'Gt, values: ["4"]', 'Gt, values: ["5"]']]
- name: spot is allowed
  edits: [[pool.yaml, '[on-demand]', '[spot, on-demand]']]
  warns: NewKindOfNode
- name: consolidation waits longer
  seen in: Smana/cloud-native-ref@413793c6
  edits: [[pool.yaml, 'consolidateAfter: 1m', 'consolidateAfter: 30m']]
- name: a second pool for GPUs
  seen in: Smana/cloud-native-ref@003072ae
  edits: [[pool.yaml, null, "---\napiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: gpu}\nspec:\n  template:\n    spec:\n      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}\n      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]\n      requirements: [{key: karpenter.k8s.aws/instance-category, operator: In, values: [g]}]\n"]]
- name: the pool is renamed
  edits: [[pool.yaml, 'name: general', 'name: main']]
- name: a new image
  edits: [[web.yaml, 'example/web:1', 'example/web:2']]
- name: more replicas
  edits: [[web.yaml, 'replicas: 12', 'replicas: 20']]
  confirm: true
- name: a CronJob is retired
  edits: [[report.yaml]]
- name: an image beside a workload that was Pending already
  before: [[web.yaml, 'cpu: 800m', 'cpu: 80']]
  edits: [[web.yaml, 'example/web:1', 'example/web:2']]
- name: a limit of a pool that was invalid already
  before: [[pool.yaml, '{group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}', '{name: default}']]
  edits: [[pool.yaml, 'cpu: 100', 'cpu: 200']]
  warns: Rejected
- name: a startup taint for an agent
  edits: [[pool.yaml, '      requirements:', "      startupTaints: [{key: example.com/agent, effect: NoSchedule}]\n      requirements:"]]
  warns: NewStartupTaint
- name: a StorageClass is renamed after its volumes are made
  edits: [[db.yaml, '{name: gp3}', '{name: standard}']]
  warns: ClassMissing
- name: a group's upgrade
  folder: groups
  edits: [[cluster.yaml, '"1.33"', '"1.34"']]
- name: a group gets a label
  folder: groups
  edits: [[cluster.yaml, 'maxSize: 10', "maxSize: 10\n    labels: {team: shop}"]]
- name: a group's maximum is raised
  folder: groups
  edits: [[cluster.yaml, 'maxSize: 10', 'maxSize: 20']]
- name: a group is replaced by one of a newer type
  folder: groups
  edits: [[cluster.yaml, 'name: general', 'name: general-2'], [cluster.yaml, m5.2xlarge, m6i.2xlarge]]
