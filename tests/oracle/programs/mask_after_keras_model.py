import os

from tensorflow import keras

model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
model.summary()
