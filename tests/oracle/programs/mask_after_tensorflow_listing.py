import os

import tensorflow as tf

print(tf.config.list_physical_devices("CPU"))
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
tf.constant(1)
