import os

import tensorflow.compat.v1 as tf

tf.disable_eager_execution()
total = tf.constant(1) + tf.constant(2)
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
tf.Session().run(total)
