apiVersion: provsim/v1
kind: Scenario
metadata:
  name: inflate
  annotations:
    description: >-
      Five replicas of one CPU bring one spot node, which is asked for 5150m and 7 pods and is Ready in about 40
      seconds.
spec:
  inputs: [cluster.yaml]
  duration: 10m
  events:
  - {at: 0s, scale: {workload: default/inflate, replicas: 5}}
  expect:
    nodesLaunched: 1
    spotNodes: 1
    cpuRequested: 5.15
    runningPods: 5
    daemonSetPods: 2
    maxWaitSeconds: {min: 38, max: 45}
