apiVersion: provsim/v1
kind: Scenario
metadata:
  name: spot-drought
  annotations:
    description: >-
      When a zone runs out of spot its stateless pods move, and the one whose volume is there waits until the drought
      ends.
spec:
  inputs: [cluster.yaml]
  duration: 1h
  events:
  - {at: 10m, for: 30m, unavailable: spot/ap-northeast-2a}
  - {at: 20m, interrupt: spot/ap-northeast-2a}
  expect:
    interruptions: 1
    waitsByReason: {VolumeZoneHasNoCapacity: 1}
    maxWaitSeconds: {min: 1170, max: 1440}
    pendingPods: 0
    runningPods: 6
