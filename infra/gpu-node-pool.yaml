# A GPU node group for an Amazon EKS cluster. Set the cluster's name and region, then:
#   eksctl create nodegroup --config-file infra/gpu-node-pool.yaml
# eksctl chooses the image with NVIDIA's driver, and installs the device plugin. Scaling from and to
# zero needs the Cluster Autoscaler.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: kubeflow
  region: us-east-1
managedNodeGroups:
  - name: crisisflow-gpu
    amiFamily: AmazonLinux2023
    instanceType: g5.xlarge  # one A10G, 4 cores, 16 GiB
    minSize: 0
    desiredCapacity: 0
    maxSize: 10
    volumeSize: 100
    privateNetworking: true
    # What `crisisflow submit --gpu` selects, and tolerates.
    labels:
      crisisflow/pool: gpu
    taints:
      - key: nvidia.com/gpu
        value: present
        effect: NoSchedule
    # With no node to look at, the autoscaler learns the labels, taints and GPU from tags.
    propagateASGTags: true
    tags:
      k8s.io/cluster-autoscaler/node-template/resources/nvidia.com/gpu: "1"
