apiVersion: apps/v1
kind: Deployment
metadata: {name: build, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: build}
  template:
    metadata:
      labels: {app: build}
    spec:
      containers:
      - name: build
        image: example/build:1
        resources:
          requests: {cpu: 4, memory: 4Gi}
