apiVersion: apps/v1
kind: Deployment
metadata: {name: broker, namespace: shop}
spec:
  replicas: 4
  selector:
    matchLabels: {app: broker}
  template:
    metadata:
      labels: {app: broker}
    spec:
      containers:
      - name: broker
        image: example/broker:1
        resources:
          requests: {cpu: 250m, memory: 512Mi}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: broker}}}
