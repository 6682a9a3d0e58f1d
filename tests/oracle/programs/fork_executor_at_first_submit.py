from concurrent.futures import ProcessPoolExecutor

import torch


def card_name():
    return torch.cuda.get_device_name(0)


if __name__ == "__main__":
    with ProcessPoolExecutor(1) as executor:
        torch.nn.Linear(2, 2).cuda()
        print(executor.submit(card_name).result())
