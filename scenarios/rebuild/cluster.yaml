apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms:
  - {alias: al2023@latest}
status:
  subnets:
  - {id: subnet-a, zone: us-east-1a}
  - {id: subnet-b, zone: us-east-1b}
  - {id: subnet-c, zone: us-east-1c}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
      - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
      - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6i, m6i, r6i]}
      - {key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a, us-east-1b]}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels:
    kubernetes.io/hostname: node-a
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: m6i.large
    topology.kubernetes.io/zone: us-east-1a
    karpenter.k8s.aws/instance-family: m6i
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: default
    karpenter.sh/registered: 'true'
    karpenter.sh/initialized: 'true'
spec: {providerID: 'aws:///us-east-1a/i-node-a'}
status:
  capacity: {cpu: 2, memory: 7577Mi, pods: 29}
  allocatable: {cpu: 1930m, memory: 6903Mi, pods: 29}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels:
    kubernetes.io/hostname: node-b
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: m6i.large
    topology.kubernetes.io/zone: us-east-1b
    karpenter.k8s.aws/instance-family: m6i
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: default
    karpenter.sh/registered: 'true'
    karpenter.sh/initialized: 'true'
spec: {providerID: 'aws:///us-east-1b/i-node-b'}
status:
  capacity: {cpu: 2, memory: 7577Mi, pods: 29}
  allocatable: {cpu: 1930m, memory: 6903Mi, pods: 29}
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
kind: Pod
metadata:
  name: postgres-0
  namespace: data
  labels: {app: postgres}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: postgres, controller: true}]
spec:
  nodeName: node-a
  containers: [{name: postgres, image: 'example/postgres:1', resources: {requests: {cpu: 1, memory: 4Gi}}}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-postgres-0}}]
status: {phase: Running}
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
        - {key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a]}
---
apiVersion: v1
kind: Pod
metadata:
  name: postgres-1
  namespace: data
  labels: {app: postgres}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: postgres, controller: true}]
spec:
  nodeName: node-b
  containers: [{name: postgres, image: 'example/postgres:1', resources: {requests: {cpu: 1, memory: 4Gi}}}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-postgres-1}}]
status: {phase: Running}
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
        - {key: topology.kubernetes.io/zone, operator: In, values: [us-east-1b]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example/web:1
        resources:
          requests: {cpu: 500m, memory: 512Mi}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  namespace: shop
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: node-a
  containers: [{name: web, image: 'example/web:1', resources: {requests: {cpu: 500m, memory: 512Mi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-2
  namespace: shop
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: node-b
  containers: [{name: web, image: 'example/web:1', resources: {requests: {cpu: 500m, memory: 512Mi}}}]
status: {phase: Running}
