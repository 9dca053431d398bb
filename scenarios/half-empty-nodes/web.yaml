apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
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
  nodeName: node-a
  containers: [{name: web, image: 'example/web:1', resources: {requests: {cpu: 500m, memory: 512Mi}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-3
  namespace: shop
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: node-b
  containers: [{name: web, image: 'example/web:1', resources: {requests: {cpu: 500m, memory: 512Mi}}}]
status: {phase: Running}
