"""A program that wants CUPTI for itself."""

import torch

values = torch.ones(1000, device="cuda")
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
    values *= 2
    torch.cuda.synchronize()
values += 1
print(values.sum().item())
