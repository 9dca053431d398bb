apiVersion: provsim/v1
kind: Scenario
metadata:
  name: arm-allowed
  annotations:
    description: Once the pool allows Graviton, the pods of cheapest-type cost a fifth less.
    source: Karpenter 1.14.1
spec:
  inputs: [../cheapest-type/karpenter.yaml, pool.yaml, ../cheapest-type/web.yaml]
  command: predict
  expect:
    launchedByType: {c6g.xlarge: 1}
    addedHourlyCost: {max: 0.137}
