apiVersion: apps/v1
kind: Deployment
metadata: {name: runner, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: runner}
  template:
    metadata:
      labels: {app: runner}
    spec:
      containers:
      - name: runner
        image: example/runner:1
        resources:
          requests: {cpu: 1, memory: 1Gi}
      nodeSelector: {team: ci}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: etl, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: etl}
  template:
    metadata:
      labels: {app: etl}
    spec:
      containers:
      - name: etl
        image: example/etl:1
        resources:
          requests: {cpu: 1, memory: 8Gi}
      nodeSelector: {team: data}
