apiVersion: v1
kind: Node
metadata: {name: node-c}
spec: {unschedulable: true}
