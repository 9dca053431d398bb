# plan.json is `terraform show -json` of a plan of this file.

provider "aws" {
  region = "us-east-1"
}

variable "vpc_id" {}
variable "node_role_arn" {}

resource "aws_subnet" "private" {
  count             = 3
  vpc_id            = var.vpc_id
  cidr_block        = "10.0.${count.index}.0/24"
  availability_zone = element(["us-east-1a", "us-east-1b", "us-east-1c"], count.index)
}

resource "aws_eks_node_group" "workers" {
  count           = 3
  cluster_name    = "demo"
  node_group_name = "workers-${count.index}"
  node_role_arn   = var.node_role_arn
  subnet_ids      = [aws_subnet.private[count.index].id]
  instance_types  = ["t3.medium"]

  scaling_config {
    min_size     = 1
    desired_size = 1
    max_size     = 2
  }
}
