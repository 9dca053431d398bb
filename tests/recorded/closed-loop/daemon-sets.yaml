apiVersion: apps/v1
kind: DaemonSet
metadata: {name: aws-node, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: aws-node}
  template:
    metadata:
      labels: {app: aws-node}
    spec:
      containers:
      - name: aws-node
        image: example/aws-node:1
        resources:
          requests: {cpu: 50m, memory: 64Mi}
      priorityClassName: system-node-critical
      tolerations:
      - {operator: Exists}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: kube-proxy}
  template:
    metadata:
      labels: {app: kube-proxy}
    spec:
      containers:
      - name: kube-proxy
        image: example/kube-proxy:1
        resources:
          requests: {cpu: 100m, memory: 64Mi}
      priorityClassName: system-node-critical
      tolerations:
      - {operator: Exists}
