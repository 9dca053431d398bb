apiVersion: provsim/v1
kind: Scenario
metadata:
  name: stranded-volumes
  annotations:
    description: A pool of spot alone strands two database pods when the zone of their volumes has no spot.
spec:
  inputs: [cluster.yaml]
  command: predict
  args: [--unavailable, spot/ap-northeast-2a]
  expect:
    newNodes: 0
    pendingByReason: {VolumeZoneHasNoCapacity: 2}
