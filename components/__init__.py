"""Kubeflow components: typed artifacts around the stages' own functions, and no logic of theirs."""
