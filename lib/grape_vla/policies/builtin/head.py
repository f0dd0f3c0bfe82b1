"""The action head: from what the backbone saw to a distribution over each dimension's tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from grape_vla.policies.builtin.vision import CENTRE, POINTS, SPREAD

BINS = 21
LEVELS = torch.linspace(-1, 1, BINS)
"""The action value that each token stands for."""

_FEATURES = 6 * (len(POINTS) + 1) + len(POINTS) + 5
_WIDTH = 192
_NEAR = 0.03  # Metres. Offsets are also given saturated at this scale, where a grasp is won or lost.
_MIN_SPREAD = 0.22  # So that sampling keeps exploring, however sure imitation made the policy.


def tokenize(actions: Tensor) -> Tensor:
    return ((actions.clamp(-1, 1) + 1) * (BINS - 1) / 2).round().long()


def features(places: Tensor, present: Tensor, manner: Tensor, proprio: Tensor) -> Tensor:
    """The backbone's estimates as offsets from the hand, which generalise better than places do."""
    hand, present = proprio[:, :3], present.sigmoid()
    offsets = (places - hand[:, None]) * present[..., None]
    to_go = places[:, POINTS.index("goal")] - places[:, POINTS.index("object")]
    offsets = torch.cat([offsets.flatten(1), to_go], dim=1)
    body = [(hand - CENTRE) / SPREAD, 4 * proprio[:, 3:4] - 2.5]
    manner = 2 * manner.sigmoid() - 1
    return torch.cat([offsets / SPREAD, (offsets / _NEAR).tanh(), present, *body, manner], dim=1)


class Head(nn.Module):
    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(_FEATURES, _WIDTH),
            nn.ReLU(),
            nn.Linear(_WIDTH, _WIDTH),
            nn.ReLU(),
            nn.Linear(_WIDTH, 2 * dimensions),
        )

    def forward(self, features: Tensor) -> Tensor:
        """Log-probabilities (steps, dimensions, BINS).

        The logits are bell-shaped, so what is learned about one token carries over to its neighbours.
        """
        centre, spread = self.layers(features)[..., None].chunk(2, dim=1)
        spread = _MIN_SPREAD + F.softplus(spread - 1.5)
        return F.log_softmax(-0.5 * ((LEVELS - centre) / spread).square(), dim=-1)
