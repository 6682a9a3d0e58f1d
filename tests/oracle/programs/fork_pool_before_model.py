from multiprocessing import Pool

import torch


def size_on_gpu(length):
    return torch.ones(length).cuda().numel()


if __name__ == "__main__":
    with Pool(1) as pool:
        torch.nn.Linear(2, 2).cuda()
        print(pool.map(size_on_gpu, [1, 2]))
