apiVersion: apps/v1
kind: Deployment
metadata: {name: ingress, namespace: shop}
spec:
  replicas: 4
  selector:
    matchLabels: {app: ingress}
  template:
    metadata:
      labels: {app: ingress}
    spec:
      containers:
      - name: ingress
        image: example/ingress:1
        resources:
          requests: {cpu: 500m, memory: 1Gi}
        ports:
        - {containerPort: 8443, hostPort: 443}
