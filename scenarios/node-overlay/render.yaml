apiVersion: apps/v1
kind: Deployment
metadata: {name: render, namespace: shop}
spec:
  replicas: 7
  selector:
    matchLabels: {app: render}
  template:
    metadata:
      labels: {app: render}
    spec:
      containers:
      - name: render
        image: example/render:1
        resources:
          requests: {cpu: 500m, memory: 512Mi, smarter-devices/fuse: 1}
          limits: {smarter-devices/fuse: 1}
