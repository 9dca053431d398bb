apiVersion: provsim/v1
kind: Scenario
metadata:
  name: zone-loss
  annotations:
    description: A zone is lost for 20 minutes, and the database pod whose volume is there waits until it is back.
spec:
  inputs: [../rebuild/cluster.yaml]
  duration: 1h
  events:
  - {at: 10m, for: 20m, loseZone: us-east-1b}
  expect:
    waitsByReason: {VolumeZoneHasNoCapacity: 1}
    maxWaitSeconds: {min: 1100, max: 1500}
    runningPods: 4
    pendingPods: 0
