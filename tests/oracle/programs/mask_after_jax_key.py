import os

import jax

key = jax.random.PRNGKey(0)
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
jax.random.normal(key)
