"""A tiny transformer that learns to spell, and then makes up words. It needs the `jit` extra."""

import random
from pathlib import Path

import autograd_lite as ag
from autograd_lite import nn

LETTERS = ".abcdefghijklmnopqrstuvwxyz"  # a dot marks the start and the end of a word
CONTEXT, WIDTH, HEADS = 9, 16, 2


def normalise(X):
    """Scale each row to a root mean square of 1."""
    return ag.array([row / ag.sqrt(ag.mean(row * row) + 1e-5) for row in X])


class Head(nn.Module):
    """Each position takes a weighted mean of what it and the earlier positions have to offer."""

    def __init__(self, size):
        self.query, self.key, self.value = (nn.Layer(WIDTH, size, None, False) for _ in range(3))
        self.output = nn.Layer(size, WIDTH, activation=None, bias=False)

    def __call__(self, X):
        """X has a row for each position, and so has the result."""
        Q, K, V = self.query(X), self.key(X), self.value(X)
        future = [[-1e9 if j > i else 0 for j in range(len(X))] for i in range(len(X))]
        attention = ag.softmax(Q @ K.T / K.shape[1] ** 0.5 + future)
        return self.output(attention @ V)


class Transformer(nn.Module):
    """Embeddings, one block of attention and an MLP, and a layer that scores each letter."""

    def __init__(self):
        self.letter = nn.Embedding(len(LETTERS), WIDTH)
        self.position = nn.Embedding(CONTEXT, WIDTH)
        self.heads = [Head(WIDTH // HEADS) for _ in range(HEADS)]
        self.mlp = nn.MLP(WIDTH, [2 * WIDTH, WIDTH])
        self.dropout = nn.Dropout(0.1)
        self.logits = nn.Layer(WIDTH, len(LETTERS), activation=None)

    def __call__(self, tokens):
        """A row of logits for each token: which letter comes next?"""
        X = self.letter(tokens) + self.position(range(len(tokens)))
        seen = normalise(X)
        for head in self.heads:
            X = X + head(seen)
        X = X + self.dropout(self.mlp(normalise(X)))
        return self.logits(normalise(X))


def rows(words):
    """X and y: each word's tokens, padded with dots, and the token that follows each."""
    padded = [[LETTERS.index(c) for c in f".{word}".ljust(CONTEXT + 1, ".")] for word in words]
    return [tokens[:-1] for tokens in padded], [tokens[1:] for tokens in padded]


def make_up(model, temperature=0.7):
    """Draw one letter after another, until the model ends the word."""
    word = "."
    while len(word) <= CONTEXT and not word[1:].endswith("."):
        [logits] = model.predict([[LETTERS.index(c) for c in word]])
        word += random.choices(LETTERS, ag.softmax([z / temperature for z in logits[-1]]))[0]
    return word.strip(".")


if __name__ == "__main__":
    random.seed(0)
    words = Path(__file__).with_name("words.txt").read_text().partition("\n")[2].split()
    random.shuffle(words)
    model = Transformer()
    adam = nn.Adam(model.parameters(), lr=0.01)
    settings = {"loss": nn.cross_entropy, "optimizer": adam, "epochs": 30, "batch_size": 32}
    print(ag.fit(model, *rows(words[100:]), validation=rows(words[:100]), jit=True, **settings))
    made = [make_up(model) for _ in range(20)]
    print("New words:", *(word for word in made if word not in words))
