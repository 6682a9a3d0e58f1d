import multiprocessing
import sys

import torch


def work():
    torch.ones(2).cuda()


if __name__ == "__main__":
    torch.cuda.device_count()
    worker = multiprocessing.Process(target=work)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)
