import os

import torch


def main():
    torch.ones(2, requires_grad=True).sum().backward()
    os.environ["CUDA_VISIBLE_DEVICES"] = "1"
    torch.ones(2).cuda()


if __name__ == "__main__":
    main()
