"""Tasks that report on the worker which runs them."""

import os

from threadpoolctl import threadpool_info


def pid(memory):
    return os.getpid()


def thread_counts(memory):
    return {library["num_threads"] for library in threadpool_info()}


def divide(memory, numerator, denominator):
    return numerator / denominator
