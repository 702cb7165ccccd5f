import numpy as np
import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
numbers = orders[["units", "unit_cents", "discount", "customer"]]
print(numbers.corr().round(8), numbers.corr("spearman").round(8), np.cov(orders["units"], orders["unit_cents"]))
