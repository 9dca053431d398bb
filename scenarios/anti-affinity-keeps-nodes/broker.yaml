apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: broker, namespace: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app: broker}
  template:
    metadata:
      labels: {app: broker}
    spec:
      containers:
      - name: broker
        image: example/broker:1
        resources:
          requests: {cpu: 100m, memory: 256Mi}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: broker}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: broker-1
  namespace: shop
  labels: {app: broker}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: broker, controller: true}]
spec:
  nodeName: node-a
  containers: [{name: broker, image: 'example/broker:1', resources: {requests: {cpu: 100m, memory: 256Mi}}}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: broker}}}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: broker-2
  namespace: shop
  labels: {app: broker}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: broker, controller: true}]
spec:
  nodeName: node-b
  containers: [{name: broker, image: 'example/broker:1', resources: {requests: {cpu: 100m, memory: 256Mi}}}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: broker}}}
status: {phase: Running}
