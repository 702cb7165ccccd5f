import numpy as np
import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
np.random.seed(4)
means = [np.random.choice(orders["unit_cents"], 2000).mean() for _ in range(200)]
print(np.percentile(means, [2.5, 97.5]), orders.sample(3, random_state=5)["order"])
