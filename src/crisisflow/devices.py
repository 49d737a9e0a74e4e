"""Where a framework does its work, under the name that a run records."""

CPU = "cpu"


def torch_device() -> str:
    import torch

    return torch.cuda.get_device_name() if torch.cuda.is_available() else CPU


def torch_place() -> str:
    """The same device, as torch calls it."""
    return "cpu" if torch_device() == CPU else "cuda"


def tensorflow_device() -> str:
    import tensorflow as tf

    gpus = tf.config.list_physical_devices("GPU")
    return tf.config.experimental.get_device_details(gpus[0])["device_name"] if gpus else CPU
