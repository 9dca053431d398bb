# The same pods are Pending, but spot is not why: an instance runs, and its kubelet never reaches the cluster.
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: spot-q2h8w
  creationTimestamp: '2026-06-01T12:00:10Z'
  labels: {karpenter.sh/nodepool: spot, karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: ap-northeast-2a}
spec: {nodeClassRef: {name: default}}
status:
  providerID: aws:///ap-northeast-2a/i-0a1b2c3d4e5f60718
  capacity: {cpu: 4, memory: 15155Mi, pods: 58}
  allocatable: {cpu: 3920m, memory: 14162Mi, pods: 58}
  conditions:
  - {type: Launched, status: 'True', lastTransitionTime: '2026-06-01T12:00:13Z'}
  - {type: Registered, status: Unknown, reason: NodeNotFound, message: Node not registered with cluster, lastTransitionTime: '2026-06-01T12:00:13Z'}
---
apiVersion: v1
kind: Event
metadata: {name: postgres-0.1, namespace: data}
involvedObject: {kind: Pod, namespace: data, name: postgres-0}
type: Normal
reason: Nominated
source: {component: karpenter}
lastTimestamp: '2026-06-01T12:10:00Z'
message: >-
  Pod should schedule on: nodeclaim/spot-q2h8w
