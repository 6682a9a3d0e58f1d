"""Print what a CPU build of torch does with each trial, as rows of results.tsv. It needs no devlint."""

import io
import warnings

QUERIES = """Event Stream current_device current_stream default_stream get_device_capability get_device_name
    get_rng_state init mem_get_info reset_max_memory_allocated reset_peak_memory_stats synchronize empty_cache
    device_count is_initialized memory_allocated max_memory_allocated memory_reserved amp.GradScaler
    amp.autocast"""
CALLS = [
    *(f"torch.cuda.{name}()" for name in QUERIES.split()),
    *(f"torch.cuda.{kind}Tensor(2)" for kind in ("Bool", "Byte", "Double", "Float", "Half", "Int", "Long")),
    "torch.cuda.get_device_properties(0)",
    "torch.cuda.set_per_process_memory_fraction(0.5)",
    "torch.cuda.set_device(0)",
    "torch.cuda.set_device(-1)",
    "torch.cuda.manual_seed(1)",
    "torch.cuda.manual_seed_all(1)",
    "torch.backends.cudnn.benchmark = True",
    "torch.ones(2).cuda()",
    "torch.ones(2).to('cuda:0')",
    "torch.ones(2, device='cuda')",
    "torch.ones(2).type(torch.cuda.FloatTensor)",
    "torch.device('cuda')",
    "torch.autocast('cuda')",
    "torch.nn.Linear(2, 2).cuda()",
    "torch.nn.CrossEntropyLoss().cuda()",
    "torch.nn.ReLU().cuda()",
    "torch.nn.DataParallel(torch.nn.Linear(2, 2))(torch.ones(2))",
    "torch.nn.parallel.data_parallel(torch.nn.Linear(2, 2), torch.ones(2))",
    "torch.ones(2).pin_memory()",
    "torch.ones(2, pin_memory=True)",
    "torch.ones(2, pin_memory=False)",
    "list(torch.utils.data.DataLoader(range(2), pin_memory=True))",
    "torch.distributed.init_process_group('nccl', store=torch.distributed.HashStore(), rank=0, world_size=1)",
    *(f"torch.{part}.is_available()" for part in ("npu", "mlu", "musa", "xpu", "backends.mps")),
]
LOADS = [
    "torch.load(saved)",
    "torch.load(saved, weights_only=False)",
    "torch.load(saved, map_location='cpu')",
]
"""`saved` is a file whose tensors are marked as being on `cuda:0`."""
COMPARISONS = [
    "torch.device('cuda') == 'cuda'",
    "torch.device('cuda') in ('cuda', 'cpu')",
    "torch.ones(2).device == 'cpu'",
    "torch.ones(2).device == torch.device('cpu')",
    "str(torch.ones(2).device) == 'cpu'",
    "torch.ones(2, device='cuda').device == 'cuda:0'",
    "torch.ones(2, device='cuda').device == torch.device('cuda')",
    "torch.ones(2, device='cuda').device == torch.device('cuda:0')",
    "torch.ones(2, device='cuda').device.type == 'cuda'",
    "str(torch.ones(2, device='cuda').device) == 'cuda'",
    "str(torch.device('cuda')) == 'cuda'",
]
"""Under `FakeTensorMode`, which stands in for the card."""
ARRAYS = [
    *(f"numpy.{name}(2)" for name in ("empty", "eye", "identity", "ones", "zeros", "arange")),
    *(f"numpy.random.{name}(2)" for name in ("rand", "randn", "random")),
    *(f"numpy.random.{name}(0, 1, 2)" for name in ("normal", "uniform")),
    *(f"numpy.{name}(['1 2'])" for name in ("genfromtxt", "loadtxt")),
    "numpy.linspace(0, 1, 2)",
    "numpy.zeros(2, dtype=float)",
    "numpy.zeros(2, numpy.float32)",
    "numpy.zeros(2).astype('float32')",
    "numpy.asarray(numpy.zeros(4)).reshape(2, 2).T[0].copy() * 2",
    "[0.5]",
]
"""For each, the data type of the tensor that is made of it."""


def main() -> None:
    import numpy
    import torch
    from torch._subclasses import FakeTensorMode

    def show(trial: str, code: str, **more: object) -> None:
        names = {"torch": torch, "numpy": numpy, "outcome": "works", **more}
        try:
            exec(code, names)
        except Exception as error:
            names["outcome"] = f"raises {type(error).__name__}"
        print(torch.__version__, trial, names["outcome"], sep="\t")

    warnings.simplefilter("ignore")
    for trial in CALLS:
        show(trial, trial)
    for trial in ARRAYS:
        show(trial, f"outcome = torch.as_tensor({trial}).dtype")
    with FakeTensorMode():
        for trial in COMPARISONS:
            show(trial, f"outcome = {trial}")
    torch.serialization.register_package(0, lambda storage: "cuda:0", lambda storage, location: None)
    torch.save(torch.nn.Linear(2, 2).state_dict(), saved := io.BytesIO())
    for trial in LOADS:
        show(trial, trial, saved=io.BytesIO(saved.getvalue()))


if __name__ == "__main__":
    main()
