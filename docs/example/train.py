import os

import config
import torch

# Card 0 is somebody else's.
os.environ["CUDA_VISIBLE_DEVICES"] = "1"

model = torch.nn.Linear(8, 1).to(config.DEVICE)
print(model(torch.randn(config.BATCH_SIZE, 8, device=config.DEVICE)).mean())
