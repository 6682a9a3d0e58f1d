import torch
from torch.utils.data import DataLoader, Dataset


class Rows(Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return torch.ones(2).cuda().numel()


if __name__ == "__main__":
    torch.nn.Linear(2, 2).cuda()
    for batch in DataLoader(Rows(), num_workers=1):
        print(batch)
