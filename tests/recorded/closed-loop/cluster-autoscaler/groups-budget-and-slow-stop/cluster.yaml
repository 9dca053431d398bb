apiVersion: provsim/v1
kind: ClusterAutoscalerSettings
metadata: {name: settings}
spec:
  present: true
  args: [--scale-down-unneeded-time=1m, --scale-down-delay-after-add=1m, --scale-down-delay-after-delete=30s, --max-drain-parallelism=2]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  replicas: 0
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
          requests: {cpu: 600m, memory: 1Gi}
      terminationGracePeriodSeconds: 45
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: shop}
spec:
  maxUnavailable: 2
  selector:
    matchLabels: {app: api}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: shop}
spec:
  replicas: 0
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: worker
        image: example/worker:1
        resources:
          requests: {cpu: 1500m, memory: 2Gi}
      terminationGracePeriodSeconds: 10
