apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: batch, namespace: shop}
spec:
  replicas: 4
  selector:
    matchLabels: {app: batch}
  template:
    metadata:
      labels: {app: batch}
    spec:
      containers:
      - name: batch
        image: example/batch:1
        resources:
          requests: {cpu: 1500m, memory: 1Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: batch-1
  namespace: shop
  labels: {app: batch}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: batch, controller: true}]
spec:
  nodeName: node-a
  containers: [{name: batch, image: 'example/batch:1', resources: {requests: {cpu: 1500m, memory: 1Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: batch-2
  namespace: shop
  labels: {app: batch}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: batch, controller: true}]
spec:
  nodeName: node-a
  containers: [{name: batch, image: 'example/batch:1', resources: {requests: {cpu: 1500m, memory: 1Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: batch-3
  namespace: shop
  labels: {app: batch}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: batch, controller: true}]
spec:
  nodeName: node-b
  containers: [{name: batch, image: 'example/batch:1', resources: {requests: {cpu: 1500m, memory: 1Gi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: batch-4
  namespace: shop
  labels: {app: batch}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: batch, controller: true}]
spec:
  nodeName: node-c
  containers: [{name: batch, image: 'example/batch:1', resources: {requests: {cpu: 1500m, memory: 1Gi}}}]
status: {phase: Running}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: critical}
value: 1000
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      containers:
      - name: checkout
        image: example/checkout:1
        resources:
          requests: {cpu: 2, memory: 1Gi}
      priorityClassName: critical
