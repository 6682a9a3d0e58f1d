import os

import jax


@jax.jit
def double(x):
    return x * 2


os.environ["CUDA_VISIBLE_DEVICES"] = "1"
double(1.0)
