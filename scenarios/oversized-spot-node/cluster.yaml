apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
      - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
      - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6i, m6i, r6i]}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels:
    kubernetes.io/hostname: node-a
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: m6i.2xlarge
    topology.kubernetes.io/zone: us-east-1a
    karpenter.k8s.aws/instance-family: m6i
    karpenter.sh/capacity-type: spot
    karpenter.sh/nodepool: default
    karpenter.sh/registered: 'true'
    karpenter.sh/initialized: 'true'
spec: {providerID: 'aws:///us-east-1a/i-node-a'}
status:
  capacity: {cpu: 8, memory: 30310Mi, pods: 58}
  allocatable: {cpu: 7910m, memory: 29317Mi, pods: 58}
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
          requests: {cpu: 750m, memory: 1Gi}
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
  containers: [{name: web, image: 'example/web:1', resources: {requests: {cpu: 750m, memory: 1Gi}}}]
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
  nodeName: node-a
  containers: [{name: web, image: 'example/web:1', resources: {requests: {cpu: 750m, memory: 1Gi}}}]
status: {phase: Running}
