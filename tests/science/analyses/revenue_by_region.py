import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["placed"])
orders["cents"] = orders["units"] * orders["unit_cents"]
totals = orders.groupby("region")["cents"].agg(["sum", "mean", "median", "std", "count"])
print(totals, totals["sum"].sum(), (totals["sum"] / totals["sum"].sum()).round(4))
