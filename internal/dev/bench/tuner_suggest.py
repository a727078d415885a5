"""Prints the CPU seconds that Optuna's TPE takes for one suggestion.

Arguments: the number of observations, then the number of suggestions to time.
The problem is the one in tuner_suggest.go.
"""

import math
import sys
import time

import optuna


def objective(trial: optuna.Trial) -> float:
    reals = [trial.suggest_float(f"x{i}", 0, 1) for i in range(4)]
    integers = [trial.suggest_int(f"n{i}", 1, 64) for i in range(2)]
    names = [trial.suggest_categorical(f"c{i}", [0, 1, 2, 3]) for i in range(2)]
    cost = 1 + sum((x - 0.3) ** 2 for x in reals)
    return cost + sum(abs(math.log(n / 12)) for n in integers) / 4 + sum(names) / 10


observations, suggestions = map(int, sys.argv[1:])
optuna.logging.set_verbosity(optuna.logging.ERROR)
study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=1))
study.optimize(objective, n_trials=observations)
study.sampler = optuna.samplers.TPESampler(seed=1)
study.optimize(objective, n_trials=1)  # loads what the sampler imports late
start = time.process_time()
study.optimize(objective, n_trials=suggestions)
print((time.process_time() - start) / suggestions)
