import os

import torch

torch.manual_seed(0)
torch.cuda.device_count()
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
torch.ones(2).cuda()
