import numpy as np
import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
seen = pd.crosstab(orders["region"], orders["product"]).to_numpy()
expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
print(seen, round(((seen - expected) ** 2 / expected).sum(), 8))
