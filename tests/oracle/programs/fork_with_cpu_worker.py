import multiprocessing
import sys

import torch


def work():
    torch.ones(2).sum()


if __name__ == "__main__":
    torch.ones(2).cuda()
    worker = multiprocessing.Process(target=work)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)
