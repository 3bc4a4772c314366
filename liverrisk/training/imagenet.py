"""ImageNet weights to start from. Only training downloads anything."""

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from liverrisk.nets.resnet import GreyResNet18

_REPOSITORY = "timm/resnet18.a1_in1k"


def load_imagenet(encoder: GreyResNet18) -> None:
    weights = load_file(hf_hub_download(_REPOSITORY, "model.safetensors"))
    weights["conv1.weight"] = weights["conv1.weight"].sum(dim=1, keepdim=True)
    encoder.net.load_state_dict({k: v for k, v in weights.items() if not k.startswith("fc.")})
