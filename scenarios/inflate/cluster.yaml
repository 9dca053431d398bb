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
      - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
      - {key: kubernetes.io/arch, operator: In, values: [amd64]}
      - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}
      - {key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ['2']}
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
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: inflate, namespace: default}
spec:
  replicas: 0
  selector:
    matchLabels: {app: inflate}
  template:
    metadata:
      labels: {app: inflate}
    spec:
      containers:
      - name: inflate
        image: example/inflate:1
        resources:
          requests: {cpu: 1}
