"""Training steps of ResNet-18 at batch 32, for the benchmark."""

import torch
import torchvision
from turns import take_turns

model = torchvision.models.resnet18().cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
images = torch.randn(32, 3, 224, 224, device="cuda")
labels = torch.randint(1000, (32,), device="cuda")


def step() -> None:
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(model(images), labels).backward()
    optimizer.step()


take_turns(step, 10)
