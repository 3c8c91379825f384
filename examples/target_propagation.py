"""Difference target propagation (Lee, Zhang, Fischer and Bengio, 2015), on MNIST.

Each layer f has an inverse g, which learns to undo it on noisy activities. Targets, not gradients,
go down through the inverses, with a correction for what an inverse gets wrong:

    target[l-1] = h[l-1] + g[l](target[l]) - g[l](h[l])

Each layer then learns, on its own, to move its activity h towards its target.

Departures from the paper: there the top hidden layer's target is a gradient step through the output
weights. Here the output layer has an inverse too, so no error ever passes back through a weight.
The net has two hidden layers of tanh units, and one Adam optimiser trains layers and inverses.
"""

import mnist
import numpy as np
import plastica
from plastica.formula import tanh


class TargetPropagation(plastica.Rule):
    options = (
        plastica.Option("nudge", 0.1, least=0, summary="the output's step towards a lower loss"),
        plastica.Option("noise", 0.1, least=0, summary="the deviation that inverses learn under"),
    )

    def step(self, s):
        forward = s.forward()
        output = forward.value(s.layers)
        error = s.observe(output)
        target = output + s.option("nudge") * error
        for layer in range(s.layers, 1, -1):
            s.accumulate(forward, layer, error)
            below, here = forward.activity(layer - 1), forward.activity(layer)
            inverse = self.learned_inverse(s, layer, below)
            target = below + inverse(target) - inverse(here)
            error = s.through_activation(forward, layer - 1, target - below)
        s.accumulate(forward, 1, error)
        s.apply()

    def learned_inverse(self, s, layer, below):
        """The layer's g, which also takes a step on |g(f(noisy)) - noisy|²."""
        inputs, units = s.weight(layer).shape
        weight = s.keep(f"inverse{layer}.weight", (units, inputs), "glorot")
        bias = s.keep(f"inverse{layer}.bias", (1, inputs))

        def inverse(activity):
            return tanh(activity @ weight + bias)

        random = np.random.default_rng(layer)
        noise = s.call(lambda h: random.standard_normal(h.shape, np.float32), below)
        noisy = below + s.option("noise") * noise
        value = noisy @ s.weight(layer) + s.bias(layer)
        above = value if layer == s.layers else tanh(value)
        restored = inverse(above)
        error = (noisy - restored) * (1 - restored**2)
        s.learn(weight, above.T @ error)
        s.learn(bias, error.sum(0))
        return inverse


if __name__ == "__main__":
    settings = {"hidden": (256, 256), "activation": "tanh", "init": "glorot", "epochs": 5}
    mnist.main(plastica.Classifier(rule=TargetPropagation(), **settings), __doc__)
