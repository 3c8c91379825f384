"""Feedback alignment: backpropagation with a fixed random matrix in the place of each Wᵀ."""

import numpy as np
import plastica


class FeedbackAlignment(plastica.Rule):
    def step(self, s):
        forward = s.forward()
        error = s.observe(forward.value(s.layers))
        for layer in range(s.layers, 0, -1):
            s.accumulate(forward, layer, error)
            if layer > 1:
                error = s.send_back(forward, layer, error, s.feedback(layer))
        s.apply()


if __name__ == "__main__":
    points = np.random.default_rng(0).normal(size=(2000, 2))
    inside = np.hypot(*points.T) < 1
    model = plastica.Classifier(hidden=(64, 64), rule=FeedbackAlignment())
    model.fit(points[:1500], inside[:1500])
    print(f"accuracy {model.score(points[1500:], inside[1500:]):.3f}")
