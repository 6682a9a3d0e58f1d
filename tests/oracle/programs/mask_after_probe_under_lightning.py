import os

import lightning
import torch

lightning.seed_everything(0)
torch.cuda.is_available()
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
torch.ones(2).cuda()
