import os

import torch
from transformers import TrainingArguments

arguments = TrainingArguments("out")
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
torch.ones(2).to(arguments.device)
