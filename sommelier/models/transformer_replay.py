"""Replaying a training step as a CUDA graph. It imports PyTorch, so import it late.

A step is hundreds of small kernels, and a fast GPU runs them sooner than Python can launch them.
"""

from collections.abc import Callable

import torch

REPLAYABLE = {"bert", "distilbert", "roberta", "xlm-roberta"}
"""Architectures whose kernels all repeat exactly, and that never wait for the GPU within a step."""


class Replay:
    """Calls `step` the first time that it meets a shape of inputs, and replays it thereafter.

    Use it on a stream of its own. Whatever else `step` reads or writes, such as weights and
    gradients, must stay at its address.
    """

    def __init__(self, step: Callable[..., torch.Tensor]) -> None:
        self.step = step
        self.pool = torch.cuda.graph_pool_handle()
        self.inputs: dict[torch.Size, tuple[torch.Tensor, ...]] = {}
        self.graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, torch.Tensor]] = {}

    def __call__(self, *inputs: torch.Tensor) -> torch.Tensor:
        shape = inputs[0].shape
        if shape not in self.inputs:
            self.inputs[shape] = inputs
            return self.step(*inputs)
        for place, values in zip(self.inputs[shape], inputs, strict=True):
            place.copy_(values)
        if shape not in self.graphs:
            graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
            with torch.cuda.graph(graph, self.pool, stream, capture_error_mode="thread_local"):
                self.graphs[shape] = graph, self.step(*self.inputs[shape])
        graph, result = self.graphs[shape]
        graph.replay()
        return result.clone()  # the graphs share their memory
