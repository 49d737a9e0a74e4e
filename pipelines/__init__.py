"""The Kubeflow pipelines, for training and for batch scoring; compiling and submitting them."""
