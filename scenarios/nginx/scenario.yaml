apiVersion: provsim/v1
kind: Scenario
metadata:
  name: nginx
  annotations:
    description: An nginx pod brings a t3.medium, which goes when the pod does.
spec:
  inputs: [cluster.yaml]
  duration: 30m
  events:
  - {at: 1m, apply: nginx.yaml}
  - {at: 10m, delete: nginx.yaml}
  expect:
    nodesLaunched: 1
    launchedByType: {t3.medium: 1}
    removedByReason: {Empty: 1}
    nodes: 0
    cost: {max: 0.01}
