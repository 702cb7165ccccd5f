import numpy as np
import pandas as pd

np.random.seed(42)
sales = pd.DataFrame({"units": np.random.randint(1, 90_000, 5000), "cents": np.random.randint(100, 90_000, 5000)})
sales["visits"], sales["returns"] = np.random.poisson(60_000, 5000), np.random.binomial(100_000, 0.6, 5000)
print((sales["units"] * sales["cents"]).sum(), (sales["visits"] * sales["returns"]).max(), sales.dtypes)
print(repr(np.random.permutation(6)), repr(np.random.multinomial(9, [0.5, 0.5])), repr(np.random.geometric(0.1, 3)))
