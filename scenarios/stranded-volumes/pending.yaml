# The database's pods, as kube-scheduler leaves them.
apiVersion: v1
kind: Pod
metadata:
  name: postgres-0
  namespace: data
  creationTimestamp: '2026-06-01T12:00:00Z'
  labels: {app: postgres}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: postgres, controller: true}]
spec:
  containers: [{name: postgres, image: 'example/postgres:1', resources: {requests: {cpu: 1, memory: 4Gi}}}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-postgres-0}}]
status:
  phase: Pending
  conditions:
  - {type: PodScheduled, status: 'False', reason: Unschedulable, message: "0/1 nodes are available: 1 node(s) didn't match PersistentVolume's node affinity."}
---
apiVersion: v1
kind: Pod
metadata:
  name: postgres-1
  namespace: data
  creationTimestamp: '2026-06-01T12:00:00Z'
  labels: {app: postgres}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: postgres, controller: true}]
spec:
  containers: [{name: postgres, image: 'example/postgres:1', resources: {requests: {cpu: 1, memory: 4Gi}}}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-postgres-1}}]
status:
  phase: Pending
  conditions:
  - {type: PodScheduled, status: 'False', reason: Unschedulable, message: "0/1 nodes are available: 1 node(s) didn't match PersistentVolume's node affinity."}
