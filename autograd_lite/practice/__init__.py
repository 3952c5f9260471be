"""Backprop by hand: checking answers, naming mistakes, exercises, quizzes and worksheets."""
