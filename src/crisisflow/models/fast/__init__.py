"""`fast`: one convolution, trained in torch and folded into tables that Numba reads."""
