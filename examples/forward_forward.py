"""The Forward-Forward algorithm (Hinton, 2022), in its supervised form, on MNIST.

A label is written into the first ten pixels. Each hidden layer learns, on its own, to have a high
goodness (squared activity) under the true label and a low one under a wrong label, and passes on
only the direction of its activity. A softmax reads the activity that the bare image causes. It
gives the prediction, and the odds by which wrong labels are drawn. No error crosses a layer.

Departures from the paper: two small hidden layers, of which the softmax reads only the last;
goodness is ten times the mean square, not the sum; the neutral label is 0, not 0.1; and there are
no biases. Normalising then only scales a ReLU net's scores, so the saved net, which does not
normalise, picks the same class. Its probabilities are not calibrated.
"""

import mnist
import numpy as np
import plastica
from plastica.formula import relu, sigmoid, sqrt


def goodness(activity):
    return 10 * (activity**2).mean(1)


def normalised(activity):
    return activity / sqrt((activity**2).mean(1) + 1e-8)


class ForwardForward(plastica.Rule):
    options = (plastica.Option("threshold", 10.0, least=0, summary="between good and bad"),)

    def step(self, s):
        *hidden, readout = (s.weight(layer) for layer in range(1, s.layers + 1))
        features = normalised(s.input)
        for weight in hidden:
            features = normalised(relu(features @ weight))
        scores = features @ readout
        s.learn(readout, features.T @ s.observe(scores))

        random = np.random.default_rng(0)

        def draw_wrong_label(scores, target):
            noisy = np.where(target, -np.inf, scores + random.gumbel(size=scores.shape))
            return noisy == noisy.max(1, keepdims=True)

        wrong = s.call(draw_wrong_label, scores, s.target)
        into_pixels = s.keep("into_pixels", np.eye(s.target.shape[1], s.input.shape[1]))
        for sign, label in (1, s.target), (-1, wrong):
            activity = s.input + label @ into_pixels
            for weight in hidden:
                below = normalised(activity)
                activity = relu(below @ weight)
                margin = sign * (goodness(activity) - s.option("threshold"))
                # The descent direction of softplus(-margin), up to a constant factor.
                s.learn(weight, below.T @ (sign * sigmoid(-margin) * activity))
        s.apply()


if __name__ == "__main__":
    settings = {"hidden": (256, 256), "init": "glorot", "epochs": 5}
    mnist.main(plastica.Classifier(rule=ForwardForward(), **settings), __doc__)
