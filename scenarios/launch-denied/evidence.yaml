# The same pods are Pending, but spot is not why: a policy forbids the launch.
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: spot-m4v9d
  creationTimestamp: '2026-06-01T12:08:00Z'
  labels: {karpenter.sh/nodepool: spot}
spec: {nodeClassRef: {name: default}}
status:
  conditions:
  - {type: Launched, status: Unknown, reason: AwaitingReconciliation, lastTransitionTime: '2026-06-01T12:08:00Z'}
---
apiVersion: v1
kind: Event
metadata: {name: spot-m4v9d.1, namespace: default}
involvedObject: {kind: NodeClaim, name: spot-m4v9d}
type: Warning
reason: LaunchFailed
source: {component: karpenter}
lastTimestamp: '2026-06-01T12:10:00Z'
message: >-
  creating instance, UnauthorizedOperation: ec2:RunInstances has an explicit deny in a service control policy
