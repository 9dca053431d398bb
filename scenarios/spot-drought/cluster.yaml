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
      - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5, m6i]}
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
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: gp3}
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres, namespace: data}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      storageClassName: gp3
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 100Gi}
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      containers:
      - name: postgres
        image: example/postgres:1
        resources:
          requests: {cpu: 1, memory: 4Gi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: postgres}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: data}
spec:
  replicas: 4
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: api
        image: example/api:1
        resources:
          requests: {cpu: 250m}
