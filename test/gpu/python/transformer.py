"""Training steps of a 12-layer transformer in bf16, on 8 x 1024 tokens, for the benchmark."""

import torch
from turns import take_turns

WIDTH, VOCABULARY = 768, 32768

layers = [torch.nn.TransformerEncoderLayer(WIDTH, 12, 4 * WIDTH, 0.0, "gelu", batch_first=True) for _ in range(12)]
model = torch.nn.Sequential(torch.nn.Embedding(VOCABULARY, WIDTH), *layers, torch.nn.Linear(WIDTH, VOCABULARY)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
tokens = torch.randint(VOCABULARY, (8, 1025), device="cuda")


def step() -> None:
    optimizer.zero_grad()
    with torch.autocast("cuda", torch.bfloat16):
        loss = torch.nn.functional.cross_entropy(model(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten())
    loss.backward()
    optimizer.step()


take_turns(step, 5)
