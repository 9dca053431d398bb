apiVersion: apps/v1
kind: Deployment
metadata: {name: batch, namespace: shop}
spec:
  replicas: 3
  selector:
    matchLabels: {app: batch}
  template:
    metadata:
      labels: {app: batch}
    spec:
      containers:
      - name: batch
        image: example/batch:1
        resources:
          requests: {cpu: 800m, memory: 1Gi}
      schedulerName: batch
