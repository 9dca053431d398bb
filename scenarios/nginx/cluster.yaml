apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms:
  - {alias: al2023@latest}
status:
  subnets:
  - {id: subnet-a, zone: ap-northeast-2a}
  - {id: subnet-c, zone: ap-northeast-2c}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
      - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
      - {key: node.kubernetes.io/instance-type, operator: In, values: [t3.medium, t3.large, t3.xlarge]}
  disruption: {consolidateAfter: 30s}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: aws-node, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: aws-node}
  template:
    metadata:
      labels: {app: aws-node}
    spec:
      containers:
      - name: aws-node
        image: example/aws-node:1
        resources:
          requests: {cpu: 50m}
      tolerations:
      - {operator: Exists}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: kube-proxy}
  template:
    metadata:
      labels: {app: kube-proxy}
    spec:
      containers:
      - name: kube-proxy
        image: example/kube-proxy:1
        resources:
          requests: {cpu: 100m}
      tolerations:
      - {operator: Exists}
