apiVersion: provsim/v1
kind: Scenario
metadata:
  name: rebuild
  annotations:
    description: A healthy cluster can be built again from no nodes, with each database pod in the zone of its volume.
spec:
  inputs: [cluster.yaml]
  command: predict
  args: [--rebuild]
  expect:
    newNodes: 2
    pendingPods: 0
