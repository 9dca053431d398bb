apiVersion: provsim/v1
kind: Scenario
metadata:
  name: spot-sold-out
  annotations:
    description: With no spot left in any zone, a pool that allows both pays the on-demand price.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, pool.yaml, ../cheapest-type/web.yaml]
  command: predict
  args: [--unavailable, 'spot/*']
  expect:
    launchedByType: {c6i.xlarge: 1}
    addedHourlyCost: {min: 0.169, max: 0.171}
    pendingPods: 0
