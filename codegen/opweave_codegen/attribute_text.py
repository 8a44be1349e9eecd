"""How signatures and pages show the value of an attribute."""

import numpy as np


def as_written(setting: object) -> object:
    """A float becomes the shortest decimal that rounds to the same float32: 0.9, not 0.8999999761581421."""
    if isinstance(setting, tuple):
        return [as_written(item) for item in setting]
    return float(str(np.float32(setting))) if isinstance(setting, float) else setting
