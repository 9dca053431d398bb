# A spot-only pool has lost its node in ap-northeast-2a, where the database has its volumes.
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms:
  - {alias: al2023@latest}
  subnetSelectorTerms:
  - tags: {karpenter.sh/discovery: demo}
  securityGroupSelectorTerms:
  - tags: {karpenter.sh/discovery: demo}
status:
  subnets:
  - {id: subnet-a, zone: ap-northeast-2a}
  - {id: subnet-c, zone: ap-northeast-2c}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: spot}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values: [spot]
      - key: karpenter.k8s.aws/instance-category
        operator: In
        values: [c, m]
  limits: {cpu: 64}
---
apiVersion: v1
kind: Node
metadata:
  name: node-c
  labels: {kubernetes.io/hostname: node-c, kubernetes.io/arch: amd64, node.kubernetes.io/instance-type: m6i.xlarge, topology.kubernetes.io/zone: ap-northeast-2c}
spec: {providerID: 'aws:///ap-northeast-2c/node-c'}
status:
  capacity: {cpu: 4, memory: 15700Mi, ephemeral-storage: 20Gi, pods: 58}
  allocatable: {cpu: 3920m, memory: 14707Mi, ephemeral-storage: 17Gi, pods: 58}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres, namespace: data}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 100Gi}
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      containers:
      - name: postgres
        image: example/postgres:1
        resources:
          requests: {cpu: 1, memory: 4Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-postgres-0, namespace: data}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 100Gi}
  volumeName: pv-postgres-0
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-postgres-0}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.ebs.csi.aws.com/zone
          operator: In
          values: [ap-northeast-2a]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-postgres-1, namespace: data}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 100Gi}
  volumeName: pv-postgres-1
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-postgres-1}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-1}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: topology.ebs.csi.aws.com/zone
          operator: In
          values: [ap-northeast-2a]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: data}
spec:
  replicas: 4
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: api
        image: example/api:1
        resources:
          requests: {cpu: 250m}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: api}
