apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels:
    kubernetes.io/hostname: node-a
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: c6i.large
    topology.kubernetes.io/zone: us-east-1a
    karpenter.k8s.aws/instance-family: c6i
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: default
    karpenter.sh/registered: 'true'
    karpenter.sh/initialized: 'true'
spec: {providerID: 'aws:///us-east-1a/i-node-a'}
status:
  capacity: {cpu: 2, memory: 3788Mi, pods: 29}
  allocatable: {cpu: 1930m, memory: 3114Mi, pods: 29}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels:
    kubernetes.io/hostname: node-b
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: c6i.large
    topology.kubernetes.io/zone: us-east-1b
    karpenter.k8s.aws/instance-family: c6i
    karpenter.sh/capacity-type: on-demand
    karpenter.sh/nodepool: default
    karpenter.sh/registered: 'true'
    karpenter.sh/initialized: 'true'
spec: {providerID: 'aws:///us-east-1b/i-node-b'}
status:
  capacity: {cpu: 2, memory: 3788Mi, pods: 29}
  allocatable: {cpu: 1930m, memory: 3114Mi, pods: 29}
