apiVersion: provsim/v1
kind: Scenario
metadata:
  name: web-scale-out
  annotations:
    description: >-
      Forty replicas bring a spot node in each zone, and a job that wants more disk than a node has stays Pending.
spec:
  inputs: [cluster.yaml]
  command: predict
  args: [--scale, shop/web=40]
  expect:
    newNodes: 3
    addedHourlyCost: {max: 0.18}
    pendingByReason: {TooLarge: 1}
