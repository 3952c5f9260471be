"""How true the diagnoses and how fair the marks are, for students who work independently."""

import random
from functools import cache
from statistics import mean

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite.practice import mistakes
from autograd_lite.practice.exercises import KINDS
from tests.practice.students import GUESSES, HABITS, MISTAKES, Student, guess


@cache
def class_of(kind):
    """Each problem, with its right answers and the seed for its students' choices."""
    problems = {f"{kind} {k}": ag.exercise(kind, f"class-{k}") for k in range(20)}
    return [(p, Student(random.Random(seed)).sit(p), seed) for seed, p in problems.items()]


def differ(answers, others):
    return any(
        np.shape(answers[k]) != np.shape(others[k])
        or not np.allclose(answers[k], others[k], rtol=0.02, atol=0.002)
        for k in answers
    )


def is_named(planted, report):
    """Two pairs of mistakes give the very same numbers, and then the manual says which is named."""
    listed = {name for label in report for name in report[label].mistakes}
    if (planted, report.mistake) == ("missing-path", "overwrite"):
        return planted in listed
    return report.mistake == planted or (planted, report.mistake) == ("wrong-sign", "lost-sign")


def test_every_known_mistake_is_simulated():
    assert sorted(MISTAKES) == sorted(mistake.name for mistake in mistakes.MISTAKES)


@pytest.mark.parametrize("kind", KINDS)
def test_planted_mistakes_are_named(kind):
    named = []
    for problem, right, seed in class_of(kind):
        rng = random.Random(seed)
        for mistake in MISTAKES:
            for once in (False, True):
                place = rng.random()
                if differ(
                    Student(random.Random(place), None, HABITS[0], mistake, once).sit(problem),
                    right,
                ):
                    manner = rng.choice([None, 3, 4]), rng.choice(HABITS)
                    answers = Student(random.Random(place), *manner, mistake, once).sit(problem)
                    named.append(is_named(mistake, problem.check(answers)))
    assert len(named) >= 80
    assert mean(named) >= 0.95


@pytest.mark.parametrize("kind", KINDS)
def test_honest_rounders_get_no_mistake_and_at_three_decimals_lose_nothing(kind):
    reports = {
        decimals: [
            problem.check(Student(random.Random(seed), decimals, habit).sit(problem))
            for problem, _, seed in class_of(kind)
            for habit in HABITS
        ]
        for decimals in (2, 3)
    }
    assert mean(report.mistake is not None for report in reports[2]) <= 0.02
    assert all(report.ok and report.score == 1 and not report.mistake for report in reports[3])


@pytest.mark.parametrize("kind", KINDS)
def test_guessers_get_no_mistake_and_only_what_they_hit(kind):
    reports = [
        problem.check(guess(random.Random(f"{seed} {style}"), style, right))
        for problem, right, seed in class_of(kind)
        for style in GUESSES
    ]
    assert mean(report.mistake is not None for report in reports) <= 0.02
    assert mean(report.score for report in reports) <= 0.02
    assert not any(report.ok for report in reports)


@pytest.mark.parametrize("kind", ["fan-out", "neuron", "dnn"])
def test_the_same_holds_when_every_line_is_answered(kind):
    named, guessed = [], []
    for problem, _, seed in class_of(kind):
        rng = random.Random(seed)
        labels = [*problem.asked, *(node.label for node in problem.walk.inner[:-1])]
        honest = Student(rng, 3).sit(problem, labels)
        assert ag.check(problem.root, honest).score == 1
        guessed.append(ag.check(problem.root, guess(rng, "two decimals", honest)))
        for mistake in ("no-upstream", "unswapped-product"):
            answers = Student(rng, 3, mistake=mistake).sit(problem, labels)
            named.append(
                is_named(mistake, ag.check(problem.root, answers)) or not differ(answers, honest)
            )
    assert mean(named) >= 0.95
    assert mean(report.score for report in guessed) <= 0.02
    assert not any(report.mistake for report in guessed)
