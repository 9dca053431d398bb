apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata: {name: savings-plan}
spec:
  requirements:
  - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}
  priceAdjustment: -30%
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata: {name: fuse}
spec:
  requirements:
  - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6i, m6i]}
  capacity: {smarter-devices/fuse: 10}
