apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  role: node
  amiSelectorTerms:
  - {alias: al2023@latest}
status:
  subnets:
  - {id: subnet-a, zone: us-east-1a}
  - {id: subnet-b, zone: us-east-1b}
  - {id: subnet-c, zone: us-east-1c}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: gpu}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
      - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
      - {key: karpenter.k8s.aws/instance-family, operator: In, values: [g5]}
      taints:
      - {key: nvidia.com/gpu, effect: NoSchedule}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: trainer, namespace: ml}
spec:
  replicas: 1
  selector:
    matchLabels: {app: trainer}
  template:
    metadata:
      labels: {app: trainer}
    spec:
      containers:
      - name: trainer
        image: example/trainer:1
        resources:
          requests: {cpu: 2, memory: 8Gi, nvidia.com/gpu: 1}
          limits: {nvidia.com/gpu: 1}
      tolerations:
      - {key: nvidia.com/gpu, operator: Exists}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: notebook, namespace: ml}
spec:
  replicas: 1
  selector:
    matchLabels: {app: notebook}
  template:
    metadata:
      labels: {app: notebook}
    spec:
      containers:
      - name: notebook
        image: example/notebook:1
        resources:
          requests: {cpu: 2, memory: 8Gi, nvidia.com/gpu: 1}
          limits: {nvidia.com/gpu: 1}
