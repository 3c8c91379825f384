"""The headers in ctypes, one module each. `pla_train_options` is `TrainOptions`, and so on.

`PROTOTYPES` gives each function's result, then its parameters.
"""
