provider "aws" {
  region = "us-east-1"
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "private" {
  for_each          = { "us-east-1a" = 1, "us-east-1b" = 2 }
  vpc_id            = aws_vpc.main.id
  availability_zone = each.key
  cidr_block        = "10.0.${each.value}.0/24"
}

resource "aws_launch_template" "batch" {
  name          = "batch"
  image_id      = "ami-12c6146b"
  instance_type = "c5.xlarge"
  user_data     = base64encode("#!/bin/bash\n/etc/eks/bootstrap.sh demo --kubelet-extra-args '--node-labels=tier=batch --max-pods=40'\n")
}

resource "aws_autoscaling_group" "batch" {
  name                = "batch"
  min_size            = 0
  max_size            = 4
  desired_capacity    = 0
  vpc_zone_identifier = [aws_subnet.private["us-east-1b"].id]

  launch_template {
    id      = aws_launch_template.batch.id
    version = "$Latest"
  }

  dynamic "tag" {
    for_each = { "enabled" = "true", "node-template/label/tier" = "batch" }
    content {
      key                 = "k8s.io/cluster-autoscaler/${tag.key}"
      value               = tag.value
      propagate_at_launch = false
    }
  }
}

resource "aws_autoscaling_group" "mixed" {
  name                = "mixed"
  min_size            = 0
  max_size            = 9
  desired_capacity    = 0
  vpc_zone_identifier = [aws_subnet.private["us-east-1a"].id]

  mixed_instances_policy {
    instances_distribution {
      on_demand_base_capacity                  = 1
      on_demand_percentage_above_base_capacity = 0
    }
    launch_template {
      launch_template_specification {
        launch_template_id = aws_launch_template.plain.id
      }
      override {
        instance_type = "m5.large"
      }
    }
  }

  dynamic "tag" {
    for_each = { "enabled" = "true", "node-template/label/tier" = "mixed" }
    content {
      key                 = "k8s.io/cluster-autoscaler/${tag.key}"
      value               = tag.value
      propagate_at_launch = false
    }
  }
}

resource "aws_launch_template" "plain" {
  name          = "plain"
  image_id      = "ami-12c6146b"
  instance_type = "t3.micro"
}

resource "aws_eks_cluster" "demo" {
  name     = "demo"
  role_arn = "arn:aws:iam::123456789012:role/cluster"
  vpc_config {
    subnet_ids = [for each in aws_subnet.private : each.id]
  }
}

resource "aws_eks_node_group" "web" {
  cluster_name    = aws_eks_cluster.demo.name
  node_group_name = "web"
  node_role_arn   = "arn:aws:iam::123456789012:role/node"
  subnet_ids      = [aws_subnet.private["us-east-1a"].id]
  instance_types  = ["r5.large"]
  capacity_type   = "SPOT"
  labels          = { tier = "web" }

  taint {
    key    = "dedicated"
    value  = "web"
    effect = "NO_SCHEDULE"
  }

  scaling_config {
    min_size     = 0
    desired_size = 0
    max_size     = 3
  }
}
