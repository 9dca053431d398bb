apiVersion: provsim/v1
kind: ClusterAutoscalerSettings
metadata: {name: settings}
spec:
  present: true
  args: [--balance-similar-node-groups=true, --scale-down-unneeded-time=2m, --scale-down-delay-after-add=2m]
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
          requests: {cpu: 900m, memory: 1536Mi}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: web}
