apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels:
    kubernetes.io/hostname: node-1
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: m6i.xlarge
    topology.kubernetes.io/zone: us-east-1a
spec: {providerID: 'aws:///us-east-1a/i-node-1'}
status:
  capacity: {cpu: 4, memory: 15155Mi, pods: 58}
  allocatable: {cpu: 3920m, memory: 14162Mi, pods: 58}
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels:
    kubernetes.io/hostname: node-2
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: m6i.xlarge
    topology.kubernetes.io/zone: us-east-1a
spec: {providerID: 'aws:///us-east-1a/i-node-2'}
status:
  capacity: {cpu: 4, memory: 15155Mi, pods: 58}
  allocatable: {cpu: 3920m, memory: 14162Mi, pods: 58}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: api, namespace: shop}
spec:
  replicas: 1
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
          requests: {cpu: 2500m, memory: 4Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-1
  namespace: shop
  labels: {app: api}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api, controller: true}]
spec:
  nodeName: node-1
  containers: [{name: api, image: 'example/api:1', resources: {requests: {cpu: 2500m, memory: 4Gi}}}]
status: {phase: Running}
