import os

import torch


def build(on_gpu=torch.cuda.is_available()):  # noqa: B008
    layer = torch.nn.Linear(2, 2)
    return layer.cuda() if on_gpu else layer


if __name__ == "__main__":
    os.environ["CUDA_VISIBLE_DEVICES"] = "1"
    build()
