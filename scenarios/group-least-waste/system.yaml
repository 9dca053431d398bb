apiVersion: v1
kind: Node
metadata:
  name: system
  labels:
    kubernetes.io/hostname: system
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: m6i.large
    topology.kubernetes.io/zone: us-east-1a
spec: {providerID: 'aws:///us-east-1a/i-system', taints: [{key: CriticalAddonsOnly, effect: NoSchedule}]}
status:
  capacity: {cpu: 2, memory: 7577Mi, pods: 29}
  allocatable: {cpu: 1930m, memory: 6903Mi, pods: 29}
