"""The objectives in plain float64 NumPy, written from the formulas. Nothing here imports wv."""

import heapq

import numpy as np


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def logistic(hidden, outputs, labels, weights=1):
    """Binary cross-entropy, and its gradients for the hidden vector and each output row."""
    chances = sigmoid(outputs @ hidden)
    loss = -(weights * np.log(np.where(labels, chances, 1 - chances))).sum()
    errors = weights * (chances - labels)
    return loss, errors @ outputs, np.outer(errors, hidden)


def predictions(w, c, cases, divide=True):
    """Sum over cases of (input rows, output rows, labels, perhaps weights); inputs are averaged."""
    w, c = w.astype(float), c.astype(float)
    total, w_gradient, c_gradient = 0.0, np.zeros_like(w), np.zeros_like(c)
    for inputs, outputs, *more in cases:
        loss, hidden, rows = logistic(w[inputs].mean(axis=0), c[outputs], *map(np.array, more))
        total += loss
        np.add.at(w_gradient, inputs, hidden / (len(inputs) if divide else 1))
        np.add.at(c_gradient, outputs, rows)
    return total, w_gradient, c_gradient


def against_noise(inputs, target, negatives):
    kept = [word for word in negatives if word != target]
    return inputs, [target, *kept], [1] + [0] * len(kept)


def softmax(w, c, bias, pairs):
    """Cross-entropy over (word, context) pairs, and its gradients for w, c and the bias."""
    w, c, bias = w.astype(float), c.astype(float), bias.astype(float)
    total, gradients = 0.0, [np.zeros_like(w), np.zeros_like(c), np.zeros_like(bias)]
    for word, context in pairs:
        errors = np.exp(c @ w[word] + bias)
        errors /= errors.sum()
        total -= np.log(errors[context])
        errors[context] -= 1
        gradients[0][word] += c.T @ errors
        gradients[1] += np.outer(errors, w[word])
        gradients[2] += errors
    return total, *gradients


def finite_differences(loss, array, step=1e-5):
    """The gradient of `loss()` with respect to `array`, which it reads."""
    gradient = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        middle = array[index]
        array[index] = middle + step
        above = loss()
        array[index] = middle - step
        gradient[index] = (above - loss()) / (2 * step)
        array[index] = middle
    return gradient


def window_pairs(sentences, window):
    return [
        (sentence[centre], sentence[other])
        for sentence in sentences
        for centre in range(len(sentence))
        for other in range(max(centre - window, 0), min(centre + window + 1, len(sentence)))
        if other != centre
    ]


def window_chance(distance, window, fixed):
    """That word2vec pairs two words: the share of its reaches that span them."""
    reaches = [window] if fixed else range(1, window + 1)
    return np.mean([0 < distance <= reach for reach in reaches])


def shortest_code_length(counts):
    """The least possible sum of count x code length."""
    heap, total = sorted(counts), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, joined)
        total += joined
    return total


def overlap_rule(base, replicas):
    changes = np.array(replicas, float) - base
    summed, energy = changes.sum(axis=0), (changes**2).sum(axis=(0, 2))
    share = np.minimum(1, energy / np.maximum((summed**2).sum(axis=1), 1e-300))
    return base + summed * share[:, None]
