import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
print(orders.describe(include="all").to_string())
print(orders.dtypes, orders.isna().sum(), orders.nunique())
