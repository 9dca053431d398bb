apiVersion: provsim/v1
kind: Scenario
metadata:
  name: nodes-never-join
  annotations:
    description: A NodeClaim shows that an instance was launched for the Pending pods and never registered.
spec:
  inputs: [../stranded-volumes/cluster.yaml, ../stranded-volumes/pending.yaml, evidence.yaml]
  command: explain
  expect:
    causes: 1
    pendingByReason: {NodeNeverJoined: 2}
