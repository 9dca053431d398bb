apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs, namespace: shop}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata:
      labels: {app: logs}
    spec:
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      containers:
        - name: logs
          image: example/logs:1
          resources:
            requests: {cpu: 100m, memory: 128Mi}
