apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: backup, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: backup}
  template:
    metadata:
      labels: {app: backup}
    spec:
      containers:
      - name: backup
        image: example/backup:1
        resources:
          requests: {cpu: 50m}
---
apiVersion: v1
kind: Pod
metadata:
  name: backup-1
  namespace: shop
  labels: {app: backup}
  annotations: {karpenter.sh/do-not-disrupt: 'true'}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: backup, controller: true}]
spec:
  nodeName: node-a
  containers: [{name: backup, image: 'example/backup:1', resources: {requests: {cpu: 50m}}}]
status: {phase: Running}
