import os

import diffusers
import torch

os.environ["CUDA_VISIBLE_DEVICES"] = "1"
print(diffusers.__version__, torch.ones(2).cuda().device)
