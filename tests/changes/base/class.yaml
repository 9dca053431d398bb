apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: default
spec:
  role: node
  amiSelectorTerms:
    - alias: al2023@v20260601
  subnetSelectorTerms:
    - tags: {karpenter.sh/discovery: shop}
  securityGroupSelectorTerms:
    - tags: {karpenter.sh/discovery: shop}
status:
  subnets:
    - {id: subnet-a, zone: us-east-1a}
    - {id: subnet-b, zone: us-east-1b}
    - {id: subnet-c, zone: us-east-1c}
