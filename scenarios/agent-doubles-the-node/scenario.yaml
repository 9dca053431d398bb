apiVersion: provsim/v1
kind: Scenario
metadata:
  name: agent-doubles-the-node
  annotations:
    description: A new DaemonSet of half a CPU pushes the pods of cheapest-type onto a node of twice the size.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, ../cheapest-type/web.yaml, agent.yaml]
  command: predict
  expect:
    newNodes: 1
    launchedByType: {c6i.2xlarge: 1}
