"""Small models of three kinds for the tests of dumps, each with its batches."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

WORDS, WIDTH, HEADS = 40, 16, 2


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.out = nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        batch, length, _ = x.shape
        q, k, v = self.qkv(x).view(batch, length, 3, HEADS, -1).permute(2, 0, 3, 1, 4).unbind()
        scores = 0.35 * (q @ k.transpose(-1, -2))
        future = torch.ones(length, length, dtype=torch.bool).triu(1)
        weights = F.softmax(scores.masked_fill(future, -torch.inf), dim=-1)
        return self.out((weights @ v).transpose(1, 2).reshape(batch, length, WIDTH))


def feed_forward():
    return nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))


class Experts(nn.Module):
    def __init__(self):
        super().__init__()
        self.router = nn.Linear(WIDTH, 3)
        self.experts = nn.ModuleList(feed_forward() for _ in range(3))

    def forward(self, x):
        tokens = x.flatten(0, 1)
        weights, chosen = self.router(tokens).softmax(-1).topk(2)
        result = torch.zeros_like(tokens)
        for number, expert in enumerate(self.experts):
            rows, slots = torch.where(chosen == number)
            weighted = expert(tokens[rows]) * weights[rows, slots, None]
            result.index_add_(0, rows, weighted.to(result.dtype))
        return result.view_as(x)


class Block(nn.Module):
    def __init__(self, make_mlp):
        super().__init__()
        self.norm1 = nn.LayerNorm(WIDTH)
        self.attention = Attention()
        self.norm2 = nn.LayerNorm(WIDTH)
        self.mlp = make_mlp()
        self.dropout = nn.Dropout(0.1)

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        return x + self.dropout(self.mlp(self.norm2(x)))


class Transformer(nn.Module):
    """With `reentrant` True or False, its blocks are checkpointed in that way."""

    def __init__(self, make_mlp=feed_forward, reentrant=None):
        super().__init__()
        self.embed = nn.Embedding(WORDS, WIDTH)
        self.blocks = nn.ModuleList(Block(make_mlp) for _ in range(2))
        self.head = nn.Linear(WIDTH, WORDS)
        self.reentrant = reentrant

    def forward(self, tokens):
        x = self.embed(tokens)
        for block in self.blocks:
            is_kept = self.reentrant is None
            x = block(x) if is_kept else checkpoint(block, x, use_reentrant=self.reentrant)
        return self.head(x).flatten(0, 1)

    @staticmethod
    def batch(seed):
        tokens = torch.randint(WORDS, (3, 7), generator=torch.Generator().manual_seed(seed))
        return tokens[:, :-1], tokens[:, 1:].flatten()


class Convolutions(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True))
        self.conv = nn.Conv2d(4, 4, 3, padding=1)
        self.pool = nn.MaxPool2d(2)
        self.head = nn.Linear(4, 5)

    def forward(self, images):
        x = self.stem(images)
        y = self.conv(x)
        y += x
        return self.head(self.pool(y.relu_()).mean((2, 3)))

    @staticmethod
    def batch(seed):
        generator = torch.Generator().manual_seed(seed)
        return torch.randn(4, 3, 8, 8, generator=generator), torch.arange(4)


MODELS = {
    "transformer": Transformer,
    "checkpointed": lambda: Transformer(reentrant=False),
    "reentrant": lambda: Transformer(reentrant=True),
    "experts": lambda: Transformer(Experts),
    "convolutions": Convolutions,
}
