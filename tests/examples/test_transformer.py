import random
from pathlib import Path

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite import nn
from examples import transformer

WORDS = Path(transformer.__file__).with_name("words.txt").read_text().partition("\n")[2].split()


@pytest.fixture
def model():
    random.seed(0)
    return transformer.Transformer()


def test_no_position_sees_a_later_letter(model):
    first, second = np.array(model.predict([[0, 3, 1, 20], [0, 3, 1, 2]]))
    assert (first == second).all(axis=1).tolist() == [True, True, True, False]


def test_it_learns_more_than_which_letter_follows_which(model):
    words = random.sample(WORDS, len(WORDS))
    (X, y), held_out = transformer.rows(words[100:]), transformer.rows(words[:100])
    pairs = np.full((27, 27), 0.1)
    np.add.at(pairs, (X, y), 1)
    bigram_loss = -np.log(pairs / pairs.sum(axis=1, keepdims=True))[held_out].mean()

    adam = nn.Adam(model.parameters(), lr=0.01)
    options = {"epochs": 10, "batch_size": 32, "validation": held_out, "jit": True}
    history = ag.fit(model, X, y, loss=nn.cross_entropy, optimizer=adam, **options)
    assert history.validation_losses[-1] < bigram_loss - 0.2
    made = [transformer.make_up(model) for _ in range(5)]
    assert all(word.isalpha() and set(word) & set("aeiouy") for word in made)
