apiVersion: provsim/v1
kind: ClusterAutoscalerSettings
metadata: {name: settings}
spec:
  present: true
  args: [--scale-down-unneeded-time=90s, --scale-down-delay-after-add=1m]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: encoder, namespace: shop}
spec:
  replicas: 0
  selector:
    matchLabels: {app: encoder}
  template:
    metadata:
      labels: {app: encoder}
    spec:
      containers:
      - name: encoder
        image: example/encoder:1
        resources:
          requests: {cpu: 1800m, memory: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache, namespace: shop}
spec:
  replicas: 0
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      containers:
      - name: cache
        image: example/cache:1
        resources:
          requests: {cpu: 400m, memory: 9Gi}
