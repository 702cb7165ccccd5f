import numpy as np
import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
price = orders["unit_cents"]
low, high = price.quantile([0.25, 0.75])
score = (price - price.mean()) / price.std()
print((price > high + 1.5 * (high - low)).sum(), (score.abs() > 3).sum(), price.clip(upper=high).sum())
print(round(price.skew(), 8), round(price.kurt(), 8), np.percentile(price, [1, 50, 99]))
