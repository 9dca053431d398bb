apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels:
    kubernetes.io/hostname: node-a
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: m6i.xlarge
    topology.kubernetes.io/zone: us-east-1a
spec: {providerID: 'aws:///us-east-1a/i-node-a'}
status:
  capacity: {cpu: 4, memory: 15155Mi, pods: 58}
  allocatable: {cpu: 3920m, memory: 14162Mi, pods: 58}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels:
    kubernetes.io/hostname: node-b
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: m6i.large
    topology.kubernetes.io/zone: us-east-1b
spec: {providerID: 'aws:///us-east-1b/i-node-b'}
status:
  capacity: {cpu: 2, memory: 7577Mi, pods: 29}
  allocatable: {cpu: 1930m, memory: 6903Mi, pods: 29}
---
apiVersion: v1
kind: Node
metadata:
  name: node-c
  labels:
    kubernetes.io/hostname: node-c
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: r6i.large
    topology.kubernetes.io/zone: us-east-1c
spec: {providerID: 'aws:///us-east-1c/i-node-c'}
status:
  capacity: {cpu: 2, memory: 15155Mi, pods: 29}
  allocatable: {cpu: 1930m, memory: 14481Mi, pods: 29}
