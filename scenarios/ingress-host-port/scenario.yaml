apiVersion: provsim/v1
kind: Scenario
metadata:
  name: ingress-host-port
  annotations:
    description: Three nodes hold only three of four replicas that listen on a port of the host.
    source: kube-scheduler 1.34.3
spec:
  inputs: [../fragmentation/nodes.yaml, ingress.yaml]
  command: predict
  args: [--autoscaler, none]
  expect:
    pendingByReason: {HostPortInUse: 1}
