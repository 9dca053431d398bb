apiVersion: provsim/v1
kind: Scenario
metadata:
  name: launch-denied
  annotations:
    description: Events show that a policy forbids the launch, so a lack of spot is not blamed.
spec:
  inputs: [../stranded-volumes/cluster.yaml, ../stranded-volumes/pending.yaml, evidence.yaml]
  command: explain
  expect:
    causes: 1
    pendingByReason: {LaunchDenied: 2}
