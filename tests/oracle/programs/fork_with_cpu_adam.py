import multiprocessing
import sys

import torch


def work():
    torch.optim.Adam(torch.nn.Linear(2, 2).parameters()).step()


if __name__ == "__main__":
    torch.cuda.is_available()
    worker = multiprocessing.Process(target=work)
    worker.start()
    worker.join()
    sys.exit(worker.exitcode)
