# Karpenter blames the limits for the stranded database, and a hard spread holds up another pod.
apiVersion: v1
kind: Pod
metadata:
  name: indexer-0
  namespace: data
  creationTimestamp: '2026-06-01T12:00:00Z'
  labels: {app: indexer}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: indexer, controller: true}]
spec:
  containers: [{name: indexer, image: 'example/indexer:1', resources: {requests: {cpu: 4}}}]
  topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: indexer}}}
status:
  phase: Pending
  conditions:
  - {type: PodScheduled, status: 'False', reason: Unschedulable, message: "0/1 nodes are available: 1 Insufficient cpu."}
---
apiVersion: v1
kind: Event
metadata: {name: postgres-1.1, namespace: data}
involvedObject: {kind: Pod, namespace: data, name: postgres-1}
type: Warning
reason: FailedScheduling
source: {component: karpenter}
lastTimestamp: '2026-06-01T12:10:00Z'
message: >-
  Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool=spot)
---
apiVersion: v1
kind: Event
metadata: {name: spot-x7k2p.1, namespace: default}
involvedObject: {kind: NodeClaim, name: spot-x7k2p}
type: Warning
reason: InsufficientCapacityError
source: {component: karpenter}
lastTimestamp: '2026-06-01T12:10:00Z'
message: >-
  NodeClaim spot-x7k2p event: creating instance, insufficient capacity, with fleet error(s), UnfulfillableCapacity
