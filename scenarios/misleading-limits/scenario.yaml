apiVersion: provsim/v1
kind: Scenario
metadata:
  name: misleading-limits
  annotations:
    description: Karpenter's message blames the pool's limits, but the cause is a zone without spot.
spec:
  inputs: [../stranded-volumes/cluster.yaml, ../stranded-volumes/pending.yaml, evidence.yaml]
  command: explain
  expect:
    causes: 2
    pendingByReason: {VolumeZoneHasNoCapacity: 2, SpreadCannotBeMet: 1, PoolLimitReached: 0}
