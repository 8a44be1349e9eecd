"""Image models, with the hub's weights or else with random ones, which take the same time."""

from functools import partial
from typing import Any

from .model_files import pretrained, require
from .network import TorchNetwork

RESNET = "microsoft/resnet-50"
_PICTURE = (3, 224, 224)


def _with_statistics(model: Any) -> Any:
    """Gives batch normalisation the statistics of real activations, so that they neither die nor explode."""
    import torch

    model.eval()
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None  # A plain average.
            torch.nn.init.uniform_(layer.weight, 0.5, 1)
            torch.nn.init.normal_(layer.bias, 0.5, 0.2)
            layer.train()
    with torch.no_grad():
        model(torch.randn(4, *_PICTURE))
    return model.eval()


def _untrained(architecture: str, **options: Any) -> Any:
    return _with_statistics(require("torchvision", architecture).models.get_model(architecture, **options))


def _detr() -> Any:
    require("timm", "detr")
    return pretrained("DetrForObjectDetection", "facebook/detr-resnet-50")


def _unet() -> Any:
    from .unet import UNet

    return _with_statistics(UNet(widths=(16, 32, 64, 128, 256), classes=2))


RESNET50 = TorchNetwork(
    "resnet50", partial(pretrained, "ResNetForImageClassification", RESNET), "pixel_values", _PICTURE
)
VISION_MODELS = (
    RESNET50,
    TorchNetwork("mobilenet-v2", partial(_untrained, "mobilenet_v2"), "x", _PICTURE),
    TorchNetwork("efficientnet-b0", partial(_untrained, "efficientnet_b0"), "x", _PICTURE),
    # Training starts from a scale of 1e-6, under which a mistake in a block would not show.
    TorchNetwork("convnext-tiny", partial(_untrained, "convnext_tiny", layer_scale=0.5), "x", _PICTURE),
    TorchNetwork(
        "vit-base",
        partial(pretrained, "ViTForImageClassification", "google/vit-base-patch16-224"),
        "pixel_values",
        _PICTURE,
    ),
    # It is that sensitive to rounding: OpenVINO and ONNX Runtime differ by 1.2e-4.
    TorchNetwork("detr", _detr, "pixel_values", (3, 320, 416), ("logits", "pred_boxes"), tolerance=5e-4),
    TorchNetwork("unet", _unet, "x", (3, 256, 256)),
)
