apiVersion: provsim/v1
kind: ClusterAutoscalerSettings
metadata: {name: settings}
spec:
  present: true
  args: [--scale-down-unneeded-time=2m, --scale-down-delay-after-add=2m]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 0
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example/web:1
        resources:
          requests: {cpu: 1800m, memory: 3Gi}
