apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 18
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: example/web:1
          resources:
            requests: {cpu: 900m, memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  maxUnavailable: 25%
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: queue, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: queue}}
  template:
    metadata:
      labels: {app: queue}
    spec:
      containers:
        - name: queue
          image: example/queue:1
          resources:
            requests: {cpu: 1, memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: queue, namespace: shop}
spec:
  selector: {matchLabels: {app: queue}}
  minAvailable: 1
